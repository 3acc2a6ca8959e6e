"""A person's seat in the terminal. It shows the same transcript as the chat page."""

import sys
from collections import Counter

from msgspec import json

from higgle.cli.options import state_flag
from higgle.cli.output import say, warn
from higgle.operations.conversations import turns
from higgle.operations.conversations.room import enter
from higgle.operations.conversations.transcript import ChatLine, Rows, Transcript, transcript_of
from higgle.store.conversations import Place
from higgle.store.store import Store
from negotiation.people.screening import Refused
from negotiation.people.supervisor import Say


def converse(store: Store, place: Place) -> None:
    """Until the negotiation or the input ends. An empty line looks for news."""
    shown: Counter[bytes] = Counter()
    echoed = sys.stdin.isatty()
    state = state_flag(store.folder)
    while True:
        turns.carry_on(store, place)
        transcript = _show_news(store, place, shown)
        if (proposal := transcript.proposal) is not None:
            say(f"  {proposal.question} {_spell(proposal.terms)}")
            say(f"  {proposal.warning} Type `confirm`, or `cancel`.")
        else:
            say(f"[{transcript.status}]")
        if transcript.state in ("done", "ended") and not transcript.human:
            return
        try:
            text = input("> " if echoed else "")
        except (EOFError, KeyboardInterrupt):
            say(f"Saved. To go on, run: higgle chat {place.id}{state}")
            return
        try:
            if text.strip():
                with turns.supervising(store, place) as supervisor:
                    supervisor.take(Say(text, (proposal.number,) if proposal else ()))
                shown[json.encode(ChatLine("person", " ".join(text.split())))] += echoed
        except Refused as refusal:
            warn(str(refusal))
        _show_news(store, place, shown)


def _show_news(store: Store, place: Place, shown: Counter[bytes]) -> Transcript:
    transcript = transcript_of(enter(store, place))
    names = {"person": "You", "agent": "Agent", "operator": f"A human at {transcript.them}"}
    seen: Counter[bytes] = Counter()
    for line in transcript.lines:
        seen[key := json.encode(line)] += 1
        if seen[key] > shown[key]:
            shown[key] += 1
            say(f"{names[line.author]}: {line.text}")
            if line.terms:
                say(f"  {line.move}. {_spell(line.terms)}")
            if line.source:
                say(f"  Source: {line.source}")
    return transcript


def _spell(rows: Rows) -> str:
    return ", ".join(f"{name} {value}" for name, value in rows)
