"""Conversations with people: the scoreboard, and taking over and handing back."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.console.roles import Role
from higgle.console.visit import Visit, action, page, redirect
from higgle.people import room as rooms
from higgle.people import turns
from higgle.people.briefing import CAUSES, scoreboard, standing, summary
from higgle.people.room import Room
from higgle.people.transcript import label, transcript_of
from negotiation.people import operator
from negotiation.people.advisor import advise
from negotiation.people.table import Table
from protocol.errors import HiggleError, InputError
from protocol.money import MAX_AMOUNT_MINOR, to_decimal
from protocol.rulebook import ACCEPT, COUNTER, HOLD, WALK_AWAY
from protocol.terms import Terms, vary
from scenarios.amounts import parse_amount

_MOVES = {"counter": COUNTER, "hold": HOLD, "accept": ACCEPT, "walk_away": WALK_AWAY}


def conversations(visit: Visit) -> Response:
    found = sorted(rooms.current(visit.store), key=lambda room: not room.needs_operator)
    count = sum(room.needs_operator for room in found)
    return visit.render(
        "conversations.html", rooms=found, count=count, standing=standing, causes=CAUSES
    )


def conversation(visit: Visit, status: int = 200, problem: str = "") -> Response:
    room = _room_of(visit)
    table, board = room.table, room.board
    terms = table.last(table.agents_side) or table.opening.list_terms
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
        typed={"price": to_decimal(terms.unit_price_minor), "text": ""}
        | {f"term:{name}": option for name, option in terms.options.items()}
        | dict(visit.form),
        label=label,
        problem=problem,
    )


def step_in(visit: Visit) -> Response:
    place = _room_of(visit).place
    name, now, choice = visit.operator.name, visit.store.clock(), visit.form.get("choice", "")
    try:
        with turns.editing(visit.store, place) as (talk, table):
            if choice == "take_over":
                operator.take_over(talk, table, name, now)
            elif choice == "hand_back":
                operator.hand_back(talk, table, name, now)
            elif choice == "write":
                operator.write(talk, table, name, now, visit.form.get("text", ""))
            elif choice not in _MOVES:
                raise InputError("The form does not say what to do.")
            elif visit.form.get("step") != str(table.step):
                raise InputError("The offers changed after you opened the page. Look again.")
            else:
                terms = _typed_terms(visit, table) if choice == "counter" else None
                operator.move(talk, table, name, now, _MOVES[choice], terms)
        turns.carry_on(visit.store, place)
    except HiggleError as error:
        return conversation(visit, 400 if isinstance(error, InputError) else 500, str(error))
    return redirect(f"/conversations/{place.id}")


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
        return rooms.find(visit.store, visit.request.path_params["id"])
    except InputError as error:
        raise HTTPException(404, "There is no such conversation.") from error


ROUTES = [
    page("/conversations", conversations),
    page("/conversations/{id}", conversation),
    action("/conversations/{id}", step_in, Role.APPROVER),
]
