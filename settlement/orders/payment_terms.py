"""When a deal's payment terms say that it is to be paid."""

import re

_IN_ADVANCE = re.compile(
    r"pre_?pa(id|y|yment)|up_?front|cia|cwo|pro_?forma|immediate(ly)?"
    r"|((cash|payment|paid|100%)_)?((in_)?advance|with_order|on_order)|advance_payment"
)
_ON_DELIVERY = re.compile(r"cod|((cash|due|pay|payment|payable)_)?(up)?on_(delivery|receipt)")
# An early payment's discount, as in 2%_10_net_30, is not taken: the total is what was signed.
_ON_CREDIT = re.compile(
    r"(?:[0-9.]+%?_[0-9]+_net_|net_|n)?([0-9]{1,4})(?:_?d(?:ays?)?)?(?:_net)?", re.ASCII
)


def is_prepaid(payment_terms: str) -> bool:
    return _IN_ADVANCE.fullmatch(payment_terms) is not None


def days_of_credit(payment_terms: str) -> int | None:
    """How long after a delivery it is paid for. None if the terms do not count from delivery."""
    if _ON_DELIVERY.fullmatch(payment_terms):
        return 0
    match = _ON_CREDIT.fullmatch(payment_terms)
    return int(match[1]) if match else None
