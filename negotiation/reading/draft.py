"""A proposal that is put together over several messages."""

from msgspec import Struct, field

from protocol.terms import Terms

PRICE = "unit price"


class Draft(Struct, frozen=True):
    """`unsettled` names the terms that await an answer, and `unnamed` rates that await a name."""

    unit_price_minor: int | None = None
    terms: dict[str, str] = field(default_factory=dict)
    unsettled: tuple[str, ...] = ()
    unnamed: tuple[str, ...] = ()

    def fits(self, terms: Terms) -> bool:
        """Whether these terms have all that it asks for."""
        if self.unsettled or self.unnamed or not self.terms.items() <= terms.options.items():
            return False
        return self.unit_price_minor in (None, terms.unit_price_minor)

    def merged(self, later: "Draft") -> "Draft":
        """What is said later wins, and a doubt stays until it is answered."""
        given = {*later.terms, *([PRICE] if later.unit_price_minor else [])}
        unsettled = (*later.unsettled, *(name for name in self.unsettled if name not in given))
        unnamed = [rate for rate in self.unnamed if rate not in later.terms.values()]
        if len(unnamed) == len(self.unnamed) and any(o.endswith("%") for o in later.terms.values()):
            # They named a rate and changed its figure in one breath.
            unnamed = unnamed if given & set(self.unsettled) else unnamed[1:]
        return Draft(
            later.unit_price_minor or self.unit_price_minor,
            self.terms | later.terms,
            tuple(dict.fromkeys(unsettled)),
            later.unnamed or tuple(unnamed),
        )
