"""Conversations with people: the scoreboard, and taking over and handing back."""

from hashlib import sha256

from msgspec import Struct, json
from starlette.exceptions import HTTPException
from starlette.responses import Response

from higgle.operations.conversations import room as rooms
from higgle.operations.conversations import turns
from higgle.operations.conversations.overview import CAUSES, scoreboard, standing, summary
from higgle.operations.conversations.room import Room
from higgle.operations.conversations.transcript import (
    QUESTIONS,
    Rows,
    label,
    transcript_of,
    whole_rows_of,
)
from higgle.web.console.roles import Role
from higgle.web.console.visit import Visit, form_page, page
from higgle.world.parties import mandate_of
from negotiation.people import operator
from negotiation.people.board import advise
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Overruled
from negotiation.people.table import Table
from protocol.errors import InputError
from protocol.money import MAX_AMOUNT_MINOR, to_decimal
from protocol.rulebook import ACCEPT, COUNTER, HOLD, WALK_AWAY
from protocol.terms import Terms, vary
from protocol.text import clean
from scenarios.amounts import parse_amount

_MOVES = {"counter": COUNTER, "hold": HOLD, "accept": ACCEPT, "walk_away": WALK_AWAY}
_QUESTIONS = QUESTIONS | {WALK_AWAY: "Walk away for good?"}
_OBJECTIONS = {
    "figure": "A figure that is not on the table",
    "arithmetic": "A sum or a percentage",
    "limit_talk": "Talk of limits, costs or approval",
    "promise": "A term that is not in our offer",
    "unknown_word": "Not known to the sanitizer",
}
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


class _Warning(Struct, frozen=True):
    """The words of a draft that the sanitizer objects to, by reason. `seen` names that draft."""

    reasons: dict[str, list[str]]
    seen: str


def conversations(visit: Visit) -> Response:
    found = sorted(rooms.current(visit.store), key=lambda room: not room.needs_operator)
    count = sum(room.needs_operator for room in found)
    return visit.render(
        "conversations.html", rooms=found, count=count, standing=standing, causes=CAUSES
    )


def conversation(visit: Visit, check: _Confirming | _Warning | None = None) -> Response:
    room = _room_of(visit)
    table, board = room.table, room.board
    terms = _our_terms(table)
    return visit.render(
        "conversation.html",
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
        confirming=check if isinstance(check, _Confirming) else None,
        warning=check if isinstance(check, _Warning) else None,
        overrulings=room.conversation.all(Overruled),
        typed={"price": to_decimal(terms.unit_price_minor, table.opening.currency), "text": ""}
        | {f"term:{name}": option for name, option in terms.options.items()}
        | dict(visit.form),
        label=label,
    )


def step_in(visit: Visit) -> Response | None:
    place = _room_of(visit).place
    with turns.editing(visit.store, place) as room:
        check = _take(visit, room)
    if check is not None:
        return conversation(visit, check)
    turns.carry_on(visit.store, place)
    return None


def _take(visit: Visit, room: Room) -> _Confirming | _Warning | None:
    """Do what the form says, unless that has first to be confirmed."""
    talk, table = room.conversation, room.table
    turn, name = ConversationTurn(talk, table, visit.store.clock()), visit.operator.name
    match choice := visit.form.get("choice", ""):
        case "take_over":
            operator.take_over(turn, name)
        case "hand_back":
            operator.hand_back(turn, name)
        case "write":
            return _write(visit, turn)
        case "agree" if talk.operator == name and operator.can_agree(talk):
            rows = whole_rows_of(table, _our_terms(table), talk.conditions)
            if confirming := _unless_seen(visit, "Agree to their conditions?", rows, (_AGREEING,)):
                return confirming
            operator.rule(turn, name, agreed=True)
        case "agree" | "decline":
            operator.rule(turn, name, agreed=choice == "agree")
        case _ if choice in _MOVES:
            return _move(visit, turn, mandate_of(room.purchase.scenario).veto)
        case _:
            raise InputError("The form does not say what to do.")
    return None


def _write(visit: Visit, turn: ConversationTurn) -> _Warning | None:
    """Only the page that warned of this very text can overrule the sanitizer."""
    name, text = visit.operator.name, visit.form.get("text", "")
    reasons: dict[str, list[str]] = {}
    for one in operator.objections_to(turn, name, text):
        reason = _OBJECTIONS.get(one.kind, "Unusual characters or repetition")
        reasons.setdefault(reason, []).append(one.words)
    # As it would be sent, which is also how the page gives it back: without line breaks.
    seen = _digest(clean(text), reasons)
    if reasons and visit.form.get("seen") != seen:
        return _Warning(reasons, seen)
    operator.write(turn, name, text, overrule=bool(reasons))
    return None


def _move(visit: Visit, turn: ConversationTurn, veto: operator.Veto) -> _Confirming | None:
    talk, table = turn.conversation, turn.table
    if visit.form.get("step") != str(table.step):
        raise InputError("The offers changed after you opened the page. Look again.")
    move = _MOVES[visit.form["choice"]]
    terms = _typed_terms(visit, table) if move is COUNTER else None
    plan = operator.plan(turn, visit.operator.name, move, terms, veto)
    rows = whole_rows_of(table, plan.terms, talk.conditions) if plan.terms else []
    confirming = _unless_seen(visit, _QUESTIONS[plan.move], rows, plan.warnings)
    if plan.warnings and confirming:
        return confirming
    operator.move(turn, plan)
    return None


def _unless_seen(
    visit: Visit, question: str, rows: Rows, warnings: tuple[str, ...]
) -> _Confirming | None:
    """None if this form comes from the page that showed exactly this."""
    digest = _digest(question, rows, warnings)
    if visit.form.get("seen") == digest:
        return None
    return _Confirming(question, rows, warnings, {**visit.form, "seen": digest})


def _digest(*shown: object) -> str:
    return sha256(json.encode(shown)).hexdigest()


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
    *form_page("/conversations/{id}", conversation, step_in, Role.APPROVER),
]
