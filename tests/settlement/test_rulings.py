import pytest
from msgspec.structs import replace

from settlement.rulings import Question, Ruling, RulingRefused, admit

OPEN = Question(
    name="apr_1",
    status="pending",
    choices=("approve", "reject"),
    digest="abc",
    revision=3,
    roles=("Finance", "legal"),
    approvers=("First",),
    needs_reason=True,
)
APPROVED = replace(OPEN, status="approved", choices=(), answer="approve")
SOUND = Ruling("approve", "second", ("sales", "FINANCE"), "", "abc", 3)


def test_a_ruling_is_kept_clean_and_in_the_role_that_allows_it():
    kept = admit(OPEN, replace(SOUND, by=" sec\u200bond", reason="Due\x1b[31m\ntoday"))
    assert (kept.by, kept.roles, kept.reason) == ("second", ("FINANCE",), "Due today")


@pytest.mark.parametrize(
    ("question", "changes", "cause", "message"),
    [
        (APPROVED, {"choice": "reject"}, "closed", "apr_1 is approved, and waits for nobody"),
        (OPEN, {"digest": ""}, "changed", "apr_1 has changed since you read it"),
        (OPEN, {"revision": 0}, "changed", "apr_1 has changed since you read it"),
        (APPROVED, {"digest": "abd"}, "changed", "apr_1 has changed since you read it"),
        (OPEN, {"roles": ()}, "role", "needs the role Finance or legal, and no role was given"),
        (APPROVED, {"roles": ("fin-ance",)}, "role", "the role given is fin-ance"),
        (OPEN, {"choice": "pay"}, "incomplete", "Here the choices are approve, reject"),
        (OPEN, {"choice": "reject", "reason": "\u200b"}, "incomplete", "give a reason"),
    ],
)
def test_a_ruling_that_fails_one_check_is_refused(question, changes, cause, message):
    with pytest.raises(RulingRefused, match=message) as refusal:
        admit(question, replace(SOUND, **changes))
    assert refusal.value.cause == cause


def test_a_repeat_counts_for_nothing_but_an_approver_may_still_reject():
    assert admit(APPROVED, SOUND) is None
    assert admit(OPEN, replace(SOUND, by="first ")) is None
    assert admit(OPEN, replace(SOUND, choice="reject", by="first", reason="No.")).choice == "reject"
