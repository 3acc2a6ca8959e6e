"""Crashes, an unreliable network and a rail, all played from one seed."""

import random
from collections import Counter
from contextlib import suppress
from itertools import count

from protocol.errors import PeerError
from settlement.rails.rail import PaymentRequest, RailError, TransferReceipt

NETWORK_FAULTS = ("lost request", "lost reply", "late request", "repeated request", "old reply")
MOVED = ("paid", "processing")


class Crash(BaseException):
    pass


class Faults:
    """Strikes at random until `budget` is spent, or else once, at step `crash_at`."""

    def __init__(self, seed, budget=0, crash_at=None):
        self.random = random.Random(seed)
        self.budget = budget
        self.crash_at = crash_at
        self.armed = False
        self.steps = 0
        self.struck = Counter()
        self._rate = self.random.choice((0.02, 0.05, 0.15))
        self._late = []
        self._replies = {}
        self.on_step = lambda: None

    def step(self):
        if self.armed:
            self.on_step()
            self.steps += 1
            if self.steps == self.crash_at or self.strikes(["crash"]):
                raise Crash

    def strikes(self, faults, scale=1):
        if not (self.armed and self.budget and self.random.random() < self._rate * scale):
            return None
        fault = self.random.choice(faults)
        self.budget -= 1
        self.struck[fault] += 1
        return fault

    async def carry(self, route, request, silence):
        """One call over an unreliable network. A late request lands during some later call."""
        self.step()
        if self._late and self.random.random() < 0.3:
            await self.land_late_requests()
        fault = self.strikes(NETWORK_FAULTS, scale=5)
        if fault == "late request":
            self._late.append(request)
        if fault in ("lost request", "late request"):
            raise silence
        if fault == "repeated request":
            await request()
        replies = self._replies.setdefault(route, [])
        replies.append(await request())
        self.step()
        if fault == "lost reply":
            raise silence
        return (
            self.random.choice(replies[-2:-1] or replies) if fault == "old reply" else replies[-1]
        )

    async def land_late_requests(self):
        while self._late:
            with suppress(PeerError):
                await self._late.pop()()


class Bank:
    """Remembers no idempotency key, so each `open` is a new request. Each takes one deposit."""

    name = "bank"
    min_transfer_minor, max_transfer_minor = 50, 10_000_00

    def __init__(self, faults):
        self.transfers, self.statuses, self.refunded = {}, {}, Counter()
        self.on_deposit = lambda transfer: None
        self._faults = faults
        self._numbers = count()

    async def open(self, transfer):
        async def request():
            reference = f"pi_{next(self._numbers)}"
            self.transfers[reference], self.statuses[reference] = transfer, "open"
            return reference

        return await self._faults.carry(transfer.key, request, RailError("No answer."))

    async def fund(self, transfer, reference):
        if self.statuses[reference] == "open":
            self.on_deposit(transfer)

        async def request():
            if self.statuses[reference] == "open":
                self.statuses[reference] = "processing"
            if not self._faults.strikes(["slow deposit"], scale=3):
                self.settle(reference)
            return await self.look_up(reference, transfer.payee)

        return await self._faults.carry(reference, request, RailError("No answer."))

    async def void(self, transfer, reference):
        async def request():
            if self.statuses[reference] == "open":
                self.statuses[reference] = "failed"
            self.settle(reference)
            return await self.look_up(reference, transfer.payee)

        return await self._faults.carry(("void", reference), request, RailError("No answer."))

    async def refund(self, transfer, reference, total_minor):
        async def request():
            assert self.statuses[reference] == "paid"
            assert total_minor <= transfer.amount_minor
            self.refunded[reference] = max(self.refunded[reference], total_minor)
            return await self.look_up(reference, transfer.payee)

        return await self._faults.carry(("refund", reference), request, RailError("No answer."))

    def moved(self):
        return {r: self.transfers[r] for r, status in self.statuses.items() if status in MOVED}

    def settle(self, reference):
        if self.statuses[reference] == "processing":
            failed = self._faults.strikes(["failed deposit"], scale=3)
            self.statuses[reference] = "failed" if failed else "paid"

    async def requests(self, since, payees=None):
        async def request():
            return [
                PaymentRequest(one, await self.look_up(r, "")) for r, one in self.transfers.items()
            ]

        # A list is never stale, so it has a route of its own each time.
        return await self._faults.carry(object(), request, RailError("No answer."))

    async def look_up(self, reference, payee):
        transfer, back = self.transfers[reference], self.refunded[reference]
        whose = (reference, transfer.amount_minor, transfer.payee)
        return TransferReceipt(self.statuses[reference], *whose, refunded_minor=back)


class Line:
    """The way to one supplier, which may crash on its own."""

    def __init__(self, build, faults):
        self.supplier = build()
        self.restart = lambda: setattr(self, "supplier", build())
        self._faults = faults

    async def open(self, enquiry):
        return await self.supplier.open(enquiry)

    async def send(self, session_id, act):
        return await self._call("send", session_id, act)

    async def record(self, session_id):
        return await self._call("record", session_id)

    async def _call(self, method, session_id, *rest):
        async def request():
            try:
                return await getattr(self.supplier, method)(session_id, *rest)
            except Crash:
                self.restart()
                if self._faults.random.random() < 0.5:
                    raise
                raise PeerError("unreachable") from None

        return await self._faults.carry((method, session_id), request, PeerError("timeout"))


def crash_around_commits(database, faults):
    run = database.run

    def crashing(statement, *values):
        is_read = statement.startswith(("SELECT", "WITH"))
        if statement == "COMMIT" or not (is_read or database._connection.in_transaction):
            faults.step()
        return run(statement, *values)

    database.run = crashing
