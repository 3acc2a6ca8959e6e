import pytest

from settlement.rails.memory import MemoryRail


def finish(coroutine):
    with pytest.raises(StopIteration) as stop:
        coroutine.send(None)
    return stop.value.value


def test_it_pays_without_an_event_loop(transfer):
    rail = MemoryRail()
    reference = finish(rail.open(transfer))
    assert rail.paid == {}
    assert finish(rail.fund(transfer, reference)) == finish(rail.look_up(reference, transfer.payee))
    assert rail.paid == {reference: transfer}
