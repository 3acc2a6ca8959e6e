"""A person's seat in the terminal. It shows the same transcript as the chat page."""

import sys
from functools import partial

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
    screen, echoed = _Screen(store, place), sys.stdin.isatty()
    while True:
        turns.carry_on(store, place)
        transcript = screen.show_news()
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
            say(f"Saved. To go on, run: higgle chat {place.id}{state_flag(store.folder)}")
            return
        try:
            if text.strip():
                turns.take(store, place, Say(text, (proposal.number,) if proposal else ()))
        except Refused as refusal:
            warn(str(refusal))
        screen.show_news(" ".join(text.split()) if echoed else None)


class _Screen:
    """Prints each line of a conversation once, and an offer again if it changes."""

    def __init__(self, store: Store, place: Place) -> None:
        self._enter = partial(enter, store, place)
        self._shown: dict[tuple[int, int], ChatLine] = {}
        self._next = 0

    def show_news(self, typed: str | None = None) -> Transcript:
        """`typed` is the person's message, if the terminal has shown it already."""
        transcript = transcript_of(self._enter(self._next))
        self._next = transcript.next
        names = {"person": "You", "agent": "Agent", "operator": f"A human at {transcript.them}"}
        for line in transcript.lines:
            is_echoed = line.author == "person" and not line.terms and line.text == typed
            if self._shown.get(line.order) != line and not is_echoed:
                self._shown[line.order] = line
                say(f"{names[line.author]}: {line.text}")
                if line.terms:
                    say(f"  {line.move}. {_spell(line.terms)}")
                if line.source:
                    say(f"  Source: {line.source}")
        return transcript


def _spell(rows: Rows) -> str:
    return ", ".join(f"{name} {value}" for name, value in rows)
