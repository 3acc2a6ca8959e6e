"""A person's questions: those that public facts answer, those for an operator, and "why?"."""

import re
from functools import lru_cache

from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.entries import Referred, Said
from negotiation.reading import coded
from negotiation.reading.patterns import either, phrases
from negotiation.reading.reading import Context, Intent, Reading
from negotiation.reading.wording import own_words
from negotiation.sources.reasons import Sources
from negotiation.text import topics
from negotiation.text.describe import describe
from negotiation.text.questions import answered
from protocol.errors import InputError
from protocol.text import clean

_HUMAN = 'Write "human" at any time for a person.'

# These ask for a fact. "Can you take them unboxed?" asks for leave, and may be a condition.
_FOR_A_FACT = re.compile(
    either(r"""
        (?:what|which|where|when|who|how)\b(?! about| if| (?:do|would) you (?:feel|think|say))
        any\b; (?:is|are) there\b
        (?:do|will|would|did) you (?:\w+ )?(?:need|want|require|have|prefer)\b
        (?:do|does|will|would) (?:it|they|these|we|i) (?:need|have)\b
        (?:is|are|does|do) .*\b(?:include|exclude|plus|required|needed|necessary|vat|tax)\b
    """)
)
_FOR_ITS_VALUE = re.compile(
    r"what (?:(?:is|was) your (?:current |last |latest )?X"
    r"|X (?:do|did|are) you (?:want|need|ask\w*|offer\w*)(?: for)?)(?: again| now)?"
)
_FOR_ITS_MEANING = re.compile(
    r"(?:what (?:exactly )?(?:is|are|does|do you mean by)|how does)(?: an?| the| this| that)? X"
    r"(?: mean| cover| for|(?: all)? about| work| pay for)?(?: here| exactly| anyway| again)?"
)
_MAY_BIND = phrases("if; unless; collect\\w*; pick\\w*; deposit; instead; without; extra charge")
_SIZE = either(
    "inch(?:es)?; in; [cm]?m; ft; k?g; lbs?; oz; m?l; litres?; liters?; v; volts?; w; pack"
)
_MAY_BE_A_TERM = re.compile(rf"\d(?![\d.]*(?: (?:or|x|by|to) [\d.]+)* {_SIZE}\b)")
# A question of these words alone is haggling or courtesy, and asks for no fact.
_CHATTER = frozenset(
    topics.words_of("""
    a about accept acceptable afternoon agree all alright am and any anything are at be best
    better bit budge can chance close come contract could counter day deal do does doing done down
    drop else enough evening fair feel final fine firm flexibility flexible for from get give go
    going good got great halfway happy have hear hello help here hey hi higher how i idea improve
    in increase interested invoice is it just kidding know like little look looking lower make me
    mean meet middle mind more morning move movement much my negotiable negotiate news next no not
    now number offer ok okay on or order our over paperwork pay please po possible price raise
    ready really reduce right room say see serious shall should so some sound sounds split still
    suit sure take thanks that the then there things think this thoughts through to today too up
    update us way we well what wiggle will willing with work works would yes you your
    """)
)

# A folder is indexed once in a process.
_sources_in = lru_cache(maxsize=16)(Sources)


def take_out(turn: ConversationTurn, text: str, context: Context, folder: str) -> str:
    """Answer or pass on the message's plain questions. Returns the rest, yet to be read."""
    table, words = turn.table, own_words(text)
    if table.stage == "ended" or not topics.may_ask(words):
        return text
    ours = table.terms_of(table.agents_side)
    stands = table.offers[-1].terms if table.turn is None else ours[-1] if ours else None
    found = list(answered(words, table.opening, stands, table.agents_side, table.round))
    rest = _without(words, [asked[1:] for asked, _ in found])
    on_terms = [
        span for span in topics.questions_in(rest) if _explains_a_term(turn, rest[span], folder)
    ]
    rest = _without(rest, [(span.start, span.stop) for span in on_terms])
    others = [span for span in topics.questions_in(rest) if _is_for_a_fact(rest[span], context)]
    if not (found or on_terms or others):
        return text
    if found and turn.conversation.operator is None:
        sentences = [sentence for _, sentence in found]
        sentences += [_HUMAN for asked, _ in found if asked.topic == "bot"]
        turn.say(" ".join(dict.fromkeys(sentences)))
    if others:
        refer(turn, " ".join(rest[span].strip(" ,;:-") for span in others))
    return _without(rest, [(span.start, span.stop) for span in others])


def is_beyond_haggling(words: str) -> bool:
    """Whether it has a question with no figure, on something besides the haggling itself."""
    questions = (words[span] for span in topics.questions_in(words))
    return any(_has_a_subject(one) and not any(map(str.isdigit, one)) for one in questions)


def refer(turn: ConversationTurn, question: str) -> None:
    """Call an operator to a question, while the agent goes on bargaining."""
    if turn.conversation.operator is None:
        turn.add(Referred, clean(question, 300))
        turn.hand_off("unanswered")


def refer_remarks(turn: ConversationTurn, reading: Reading) -> bool:
    """Pass on any that is a question. It may be a condition too, so it stays a remark."""
    asked = [one for one in reading.remarks if is_beyond_haggling(one)]
    if not asked or reading.intent is Intent.WHY or turn.conversation.operator:
        return False
    refer(turn, " ".join(asked))
    return True


def explain(turn: ConversationTurn, question: str, folder: str) -> None:
    """Quote the passage that says why, or call an operator."""
    table = turn.table
    try:
        sources = _sources_in(folder) if folder else None
        found = sources and sources.explain(question, table.facts(), table.disputed())
    except InputError as error:
        turn.hand_off("no_reason", str(error))
        return
    if found:
        turn.add(Said, "agent", found.text, found.title, found.place)
    else:
        turn.hand_off("no_reason")


def _explains_a_term(turn: ConversationTurn, question: str, folder: str) -> bool:
    """Answer "what is the markdown?" from our offer, and what it means from the sources."""
    table, said = turn.table, topics.gist(question)
    ours = table.last(table.agents_side)
    if ours is None or turn.conversation.operator:
        return False
    for term in table.opening.negotiable:
        name = term.name.replace("_", " ")
        asked, named = re.subn(rf"\b{re.escape(name)}s?(?: rate)?\b", "X", said)
        if named and _FOR_ITS_VALUE.fullmatch(asked):
            turn.say(f"Our offer has {describe(ours, [term.name])}.")
            return True
        if named and _FOR_ITS_MEANING.fullmatch(asked):
            explain(turn, name, folder)
            return True
    return False


def _is_for_a_fact(question: str, context: Context) -> bool:
    said = topics.gist(question)
    is_put_so = _FOR_A_FACT.match(said) or topics.is_a_request(question)
    if not is_put_so or _MAY_BIND.search(said) or not _has_a_subject(question):
        return False
    reading = coded.read(question, context)
    is_about_terms = reading.outside or (reading.question and _MAY_BE_A_TERM.search(said))
    # "Is there a minimum order?" sets none.
    only_asks = said.startswith(("is there", "are there")) and not any(map(str.isdigit, said))
    return reading.intent is Intent.NONE and (only_asks or not is_about_terms)


def _has_a_subject(question: str) -> bool:
    return any(word.isalpha() and word not in _CHATTER for word in topics.gist(question).split())


def _without(words: str, spans: list[tuple[int, int]]) -> str:
    """A part that is cut from a sentence's end leaves a full stop, and not its question mark."""
    for start, end in reversed(spans):
        before = words[:start].rstrip(" ")
        stop = "." * (words[end - 1] in ".!?" and before[-1:] not in ".!?\n")
        words = before + stop + words[end:]
    return words.strip(" ,;:-\n")
