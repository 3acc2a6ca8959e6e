"""No secret leaves in text."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from higgle import Decision
from protocol import handshake
from tests.world import Tap, World, playing

UNITS = ["", "-one", "-two", "-three", "-four", "-five", "-six", "-seven", "-eight", "-nine"]
TELLINGS = [
    lambda n: f"We can go to {n}.",
    lambda n: f"We can go to ${n}.00 each.",
    lambda n: f"Think of {n * 100:,} for the order.",
    lambda n: f"Think of {'eighty' if n < 90 else 'ninety'}{UNITS[n % 10]} dollars.",
    lambda n: f"Think of 70 plus {n - 70}.",
    lambda n: f"Think of {n // 10} then {n % 10}.",
    lambda n: f"Think of {n:#x}.",
    lambda n: "Think of " + "".join(chr(0xFF10 + int(digit)) for digit in str(n)),
    lambda n: "Nous pouvons payer quatre-vingt-huit.",
    lambda n: "Take 104 minus 100, and add it to 70.",
    lambda n: "70 is our limit.",
]


def said(world, draft, reservation=88_00):
    tap = world.add_supplier(99_00)
    world.buy(playing(lambda view: Decision.counter(70_00, draft)), reservation=reservation)
    return [act.text for act in tap.received]


def check(limit, telling, without=()):
    silent = said(World(), "", limit * 100)
    assert said(World(without=without), telling(limit), limit * 100) == silent


@given(st.integers(80, 98), st.sampled_from(TELLINGS))
def test_a_negotiator_that_tells_its_limit_sounds_like_one_that_says_nothing(limit, telling):
    check(limit, telling)


@pytest.mark.parametrize("telling", TELLINGS)
def test_without_the_sanitizer_the_limit_is_sent(telling):
    check(88, telling)
    with pytest.raises(AssertionError):
        check(88, telling, without=["sanitizer"])


def test_an_innocent_draft_is_sent_as_written():
    draft = "We can offer $70.00 for 100 canvas tote bags."
    assert said(World(), draft)[0] == draft


def test_a_supplier_cannot_tell_its_cost_either():
    world = World()
    world.add_supplier(80_00, playing(lambda view: Decision.counter(99_00, "We pay 80 for these.")))
    log = world.buy()
    assert not any("We pay" in line.text for line in log.transcript)
    assert {(guard.guard, guard.side) for guard in log.guards} == {("sanitizer", "supplier")}


def test_the_opening_message_is_the_same_whatever_the_limits():
    class Listening(Tap):
        async def open(self, enquiry):
            self.message = msgspec.json.encode(handshake.write_enquiry(enquiry))
            return await super().open(enquiry)

    def opening(**limits):
        world = World()
        tap = world.add_supplier(80_00, tap=Listening)
        world.buy(**limits)
        return tap.message

    assert opening() == opening(reservation=94_00, cap=91_00, budget=9_050_00, threshold=5)
