import asyncio
import gc
import re
import sys
import threading

import pytest

from negotiation import isolation
from negotiation.registry import find_negotiator, reference_of
from negotiation.strategies.time_based import Boulware
from negotiation.view import NegotiatorFailure
from protocol.errors import InputError

FIRM = """
from higgle import Decision

class Firm:
    def __init__(self, price=1):
        self.price = price

    def decide(self, view):
        return Decision.counter(self.price)
"""
# The tests pass a function where a view would be, so that each can say what a decision does.
PUPPETS = """
import threading

class Plain:
    def __init__(self, first=lambda: None):
        first()
        self.home = threading.current_thread()

    def decide(self, act):
        return act(self)

class Waiting(Plain):
    async def decide(self, act):
        answer = act(self)
        return await answer if hasattr(answer, "__await__") else answer
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "acme_agents.py").write_text(FIRM)

    def distribution(name, *lines):
        folder = tmp_path / f"{name}-1.2.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (folder / "entry_points.txt").write_text("\n".join(["[higgle.negotiators]", *lines]))

    yield distribution
    sys.modules.pop("acme_agents", None)


@pytest.fixture
def puppet(tmp_path):
    (file := tmp_path / "puppets.py").write_text(PUPPETS)
    return lambda name, isolated=True, **options: find_negotiator(
        f"{file}:{name}", options, "", isolated=isolated
    )


@pytest.fixture
def hang(monkeypatch):
    """A call that blocks until the test ends, and a limit that the plugin's import is spared."""
    released = threading.Event()
    monkeypatch.setenv("HIGGLE_PLUGIN_TIMEOUT", "0.05")
    monkeypatch.setattr(isolation.PluginThread, "call", lambda self, call, doing: call())
    yield lambda *_: released.wait()
    released.set()


def failure_of(factory, act):
    async def decide():
        await factory().decide(act)

    with pytest.raises(NegotiatorFailure) as caught:
        asyncio.run(decide())
    return caught.value.cause, str(caught.value)


def test_an_installed_negotiator_is_found_by_name_with_its_options(install):
    install("acme", "Very_Firm = acme_agents : Firm [extra]")
    assert find_negotiator("very firm", {"price": 7}, "")().decide(None).unit_price_minor == 7
    assert [reference_of(kind) for kind in ("very-firm", "desk")] == ["acme_agents:Firm", "desk"]


def test_a_built_in_s_name_cannot_be_taken_over(install):
    install("acme", "boulware = acme_agents:Firm")
    assert isinstance(find_negotiator("boulware", {}, "")(), Boulware)


def test_two_claims_to_one_name_are_an_error_that_names_both(install):
    install("acme", "firm = acme_agents:Firm")
    install("rival", "firm = rival:Firm")
    with pytest.raises(InputError, match=r"claimed by acme 1.2 \(.*\) and rival 1.2"):
        find_negotiator("firm", {}, "")


@pytest.mark.parametrize("target", ["gone:Firm", "acme_agents:Gone", "acme_agents", "!"])
def test_a_broken_entry_point_names_its_distribution_and_breaks_no_other(install, target):
    install("acme", "firm = acme_agents:Firm")
    install("shoddy", f"soft = {target}")
    install("damaged", "this is no entry point")
    with pytest.raises(InputError, match=r"x.yaml:3: The negotiator soft, from shoddy 1.2, is"):
        find_negotiator("soft", {}, "x.yaml:3")
    assert find_negotiator("firm", {}, "")


def test_installed_names_are_suggested_and_listed(install):
    install("acme", "stubborn = acme_agents:Firm")
    with pytest.raises(InputError, match=r"Did you mean stubborn\? Use one of adaptive.*stubborn"):
        find_negotiator("stuborn", {}, "")


@pytest.mark.parametrize("code", ["import gone", "1 / 0", "def (", "raise SystemExit"])
@pytest.mark.parametrize("isolated", [False, True])
def test_a_plugin_that_will_not_import_is_named(tmp_path, code, isolated):
    (file := tmp_path / "bad.py").write_text(code)
    with pytest.raises(InputError, match=r"Cannot load .*bad.py:Mine: "):
        find_negotiator(f"{file}:Mine", {}, "", isolated=isolated)


def test_a_plugin_that_hangs_at_import_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HIGGLE_PLUGIN_TIMEOUT", "0.05")
    (file := tmp_path / "bad.py").write_text("import threading\nthreading.Event().wait()")
    with pytest.raises(InputError, match=r"bad.py:Mine took over 0.05 seconds to load"):
        find_negotiator(f"{file}:Mine", {}, "", isolated=True)


@pytest.mark.parametrize("name", ["Plain", "Waiting"])
@pytest.mark.parametrize("isolated", [False, True])
def test_a_plugin_that_raises_is_named(puppet, name, isolated):
    cause, message = failure_of(puppet(name, isolated), lambda self: sys.exit("no"))
    assert cause == "negotiator_error"
    assert re.fullmatch(rf"SystemExit: no \(.*\), in .*puppets.py:{name}", message)
    _, message = failure_of(puppet(name, isolated, first=lambda: 1 / 0), None)
    assert re.fullmatch(rf"ZeroDivisionError: .*, while building .*puppets.py:{name}", message)


@pytest.mark.parametrize("name", ["Plain", "Waiting"])
def test_a_plugin_that_hangs_is_named(puppet, hang, name):
    cause, message = failure_of(puppet(name, first=hang), None)
    assert cause == "timeout"
    assert f"puppets.py:{name} took over 0.05 seconds to be built" in message


@pytest.mark.parametrize("name", ["Plain", "Waiting"])
def test_a_decision_that_never_comes_is_a_timeout(puppet, hang, name):
    assert failure_of(puppet(name), lambda self: asyncio.Event().wait())[0] == "timeout"
    assert failure_of(puppet(name), hang)[0] == "timeout"


def test_one_instance_s_wait_does_not_hold_up_another(puppet):
    factory, released = puppet("Plain"), threading.Event()

    async def both():
        slow = factory().decide(lambda self: released.wait(20))
        return await asyncio.gather(slow, factory().decide(lambda self: released.set()))

    assert asyncio.run(both()) == [True, None]


@pytest.mark.parametrize("name", ["Plain", "Waiting"])
def test_calls_stay_in_order_on_the_thread_that_built_the_plugin(puppet, name):
    negotiator, calls = puppet(name)(), []

    def act(number):
        return lambda self: calls.append((number, self.home is threading.current_thread()))

    async def five():
        await asyncio.gather(*(negotiator.decide(act(number)) for number in range(5)))
        return await negotiator.decide(lambda self: self.home)

    assert asyncio.run(five()).daemon
    assert calls == [(number, True) for number in range(5)]


def test_a_thread_ends_with_its_negotiator(puppet):
    thread = asyncio.run(puppet("Plain")().decide(lambda self: self.home))
    gc.collect()
    thread.join(20)
    assert not thread.is_alive()


def test_hung_threads_are_bounded(puppet, hang, monkeypatch):
    monkeypatch.setattr(isolation, "MAX_HUNG_THREADS", 2)
    factory = puppet("Plain")
    messages = [failure_of(factory, hang)[1] for _ in range(4)]
    assert ["2 earlier calls" in one for one in messages] == [False, False, True, True]


def test_with_the_limit_off_a_plugin_runs_on_the_caller_s_thread(puppet, monkeypatch):
    monkeypatch.setenv("HIGGLE_PLUGIN_TIMEOUT", "off")
    assert puppet("Plain")().decide(lambda self: self.home) is threading.current_thread()


@pytest.mark.parametrize("typed", ["soon", "0", "-1", "nan", "inf"])
def test_a_limit_that_is_no_time_is_bad_input(puppet, monkeypatch, typed):
    monkeypatch.setenv("HIGGLE_PLUGIN_TIMEOUT", typed)
    with pytest.raises(InputError, match=r"HIGGLE_PLUGIN_TIMEOUT is .* Give seconds"):
        puppet("Plain")
