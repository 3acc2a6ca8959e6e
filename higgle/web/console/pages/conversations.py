"""Conversations with people: the scoreboard, and taking over and handing back."""

from hashlib import sha256

from msgspec import Struct, json
from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations.conversations import room as rooms
from higgle.operations.conversations import turns
from higgle.operations.conversations.briefing import CAUSES, scoreboard, standing, summary
from higgle.operations.conversations.room import Room
from higgle.operations.conversations.transcript import (
    QUESTIONS,
    Rows,
    label,
    transcript_of,
    whole_rows_of,
)
from higgle.web.console.roles import Role
from higgle.web.console.visit import Visit, action, page, redirect
from higgle.world.parties import mandate_of
from negotiation.people import operator
from negotiation.people.advisor import advise
from negotiation.people.table import Table
from protocol.errors import HiggleError, InputError
from protocol.money import MAX_AMOUNT_MINOR, to_decimal
from protocol.rulebook import ACCEPT, COUNTER, HOLD, WALK_AWAY
from protocol.terms import Terms, vary
from scenarios.amounts import parse_amount

_MOVES = {"counter": COUNTER, "hold": HOLD, "accept": ACCEPT, "walk_away": WALK_AWAY}
_QUESTIONS = QUESTIONS | {WALK_AWAY: "Walk away for good?"}
_AGREEING = (
    "This agrees to no price or rate that they named. They can then send their own offer, or "
    "accept our last one, on these conditions."
)


class _Confirming(Struct, frozen=True):
    """What an operator is shown before a step that cannot be undone, and the form that takes it."""

    question: str
    rows: Rows
    warnings: tuple[str, ...]
    fields: dict[str, str]


def conversations(visit: Visit) -> Response:
    found = sorted(rooms.current(visit.store), key=lambda room: not room.needs_operator)
    count = sum(room.needs_operator for room in found)
    return visit.render(
        "conversations.html", rooms=found, count=count, standing=standing, causes=CAUSES
    )


def conversation(
    visit: Visit, status: int = 200, problem: str = "", confirming: _Confirming | None = None
) -> Response:
    room = _room_of(visit)
    table, board = room.table, room.board
    terms = _our_terms(table)
    return visit.render(
        "conversation.html",
        status,
        room=room,
        table=table,
        board=board,
        advice=advise(board) if board else None,
        rows=scoreboard(table, board) if board else (),
        transcript=transcript_of(room),
        standing=standing(room),
        summary=summary(room),
        is_mine=room.conversation.operator == visit.operator.name,
        can_move=operator.can_move(room.conversation, table),
        can_agree=operator.can_agree(room.conversation),
        can_hand_back=operator.can_hand_back(room.conversation, table),
        confirming=confirming,
        typed={"price": to_decimal(terms.unit_price_minor), "text": ""}
        | {f"term:{name}": option for name, option in terms.options.items()}
        | dict(visit.form),
        label=label,
        problem=problem,
    )


def step_in(visit: Visit) -> Response:
    place = _room_of(visit).place
    try:
        with turns.editing(visit.store, place) as room:
            confirming = _take(visit, room)
        if confirming is not None:
            return conversation(visit, confirming=confirming)
        turns.carry_on(visit.store, place)
    except HiggleError as error:
        return conversation(visit, 400 if isinstance(error, InputError) else 500, str(error))
    return redirect(f"/conversations/{place.id}")


def _take(visit: Visit, room: Room) -> _Confirming | None:
    """Do what the form says, unless that has first to be confirmed."""
    talk, table = room.conversation, room.table
    name, now, choice = visit.operator.name, visit.store.clock(), visit.form.get("choice", "")
    if choice in _MOVES:
        return _move(visit, room)
    if choice == "agree" and talk.operator == name and operator.can_agree(talk):
        rows = whole_rows_of(table, _our_terms(table), talk.conditions)
        if confirming := _unless_seen(visit, "Agree to their conditions?", rows, (_AGREEING,)):
            return confirming
    if choice == "take_over":
        operator.take_over(talk, table, name, now)
    elif choice == "hand_back":
        operator.hand_back(talk, table, name, now)
    elif choice == "write":
        operator.write(talk, table, name, now, visit.form.get("text", ""))
    elif choice in ("agree", "decline"):
        operator.rule(talk, table, name, now, agreed=choice == "agree")
    else:
        raise InputError("The form does not say what to do.")
    return None


def _move(visit: Visit, room: Room) -> _Confirming | None:
    talk, table, veto = room.conversation, room.table, mandate_of(room.order.scenario).veto
    if visit.form.get("step") != str(table.step):
        raise InputError("The offers changed after you opened the page. Look again.")
    move = _MOVES[visit.form["choice"]]
    terms = _typed_terms(visit, table) if move is COUNTER else None
    plan = operator.plan(talk, table, visit.operator.name, move, terms, veto)
    rows = whole_rows_of(table, plan.terms, talk.conditions) if plan.terms else []
    confirming = _unless_seen(visit, _QUESTIONS[plan.move], rows, plan.warnings)
    if plan.warnings and confirming:
        return confirming
    operator.move(talk, table, visit.store.clock(), plan)
    return None


def _unless_seen(
    visit: Visit, question: str, rows: Rows, warnings: tuple[str, ...]
) -> _Confirming | None:
    """None if this form comes from the page that showed exactly this."""
    digest = sha256(json.encode([question, rows, warnings])).hexdigest()
    if visit.form.get("seen") == digest:
        return None
    return _Confirming(question, rows, warnings, {**visit.form, "seen": digest})


def _our_terms(table: Table) -> Terms:
    return table.last(table.agents_side) or table.opening.list_terms


def _typed_terms(visit: Visit, table: Table) -> Terms:
    opening = table.opening
    try:
        price = parse_amount(visit.form.get("price", ""), opening.currency)
    except ValueError as error:
        raise InputError(f"Unit price: {error}") from error
    options = {term.name: visit.form.get(f"term:{term.name}", "") for term in opening.negotiable}
    if any(options[term.name] not in term.options for term in opening.negotiable):
        raise InputError("Choose one of the listed options for each term.")
    terms = vary(opening.list_terms, opening.negotiable, price, options)
    if price <= 0 or terms.total_minor > MAX_AMOUNT_MINOR:
        raise InputError("Unit price: give an amount above zero that an order could come to.")
    return terms


def _room_of(visit: Visit) -> Room:
    try:
        return rooms.find(visit.store, visit.id)
    except InputError as error:
        raise HTTPException(404, "There is no such conversation.") from error


ROUTES = [
    page("/conversations", conversations),
    page("/conversations/{id}", conversation),
    action("/conversations/{id}", step_in, Role.APPROVER),
]
