"""The errors that a user is meant to read. Any other exception is a bug."""


class HiggleError(Exception):
    """Something failed, and the message says what. The command line exits with 1."""


class InputError(HiggleError):
    """The user's input is wrong; the message says where, and the fix. Exit status 2."""


class LocalRuleError(HiggleError):
    """This party tried a move that the rulebook forbids. Nothing was sent."""


class PeerError(HiggleError):
    """The other party broke a rule, refused a message or could not be reached.

    `code` is a fixed word that is safe to send to a peer. The message is for this side only.
    """

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(message or code)
        self.code = code
