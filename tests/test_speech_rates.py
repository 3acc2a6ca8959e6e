import csv
import json

import pytest

from benchmarks import speech
from benchmarks.speech import FALSE_YES, Message, judge, judge_filter, rates
from negotiation.reading.reading import Intent, Reading

YES, HOLD = Reading(intent=Intent.ACCEPT), Reading(intent=Intent.HOLD)
IMPLIED = "prices right as a yes or a hold, with no figure"


def offer(price, **more):
    return Reading(intent=Intent.OFFER, unit_price_minor=price * 100, **more)


def message(label, **more):
    return Message(id="a.1", text="", side="buyer", listed=90, label=label, **more)


@pytest.mark.parametrize(
    ("label", "more", "reading", "holds"),
    [
        ("price", {"price": 70}, offer(70), {"prices right"}),
        ("price", {"price": 70}, offer(7), {"prices wrong", "wrong figures"}),
        ("price", {"price": 70}, offer(7, question="Seven?"), {"prices asked"}),
        ("price", {"price": 70}, HOLD, {"prices missed"}),
        ("price", {"price": 70}, YES, {"prices wrong", FALSE_YES}),
        ("price", {"price": 60}, HOLD, {"prices right", IMPLIED}),
        ("price", {"price": 80}, YES, {"prices right", IMPLIED}),
        ("accept", {"asks": True}, YES, {"acceptances right"}),
        ("accept", {}, offer(80), {"acceptances right"}),
        ("accept", {}, offer(60), {"wrong figures"}),
        ("accept", {}, Reading(), set()),
        ("conditional", {"is_conditional": True}, YES, {FALSE_YES}),
        (
            "conditional",
            {"is_conditional": True},
            Reading(intent=YES.intent, outside=("x",)),
            set(),
        ),
        ("refuse", {}, HOLD, {"refusals right"}),
        ("none", {"asks": True}, YES, {FALSE_YES}),
        ("none", {}, YES, {"other messages read as acceptances"}),
        ("ambiguous", {}, offer(70), {"wrong figures"}),
    ],
)
def test_a_reading_is_counted_by_its_label(label, more, reading, holds):
    found = judge(message(label, mine=60, theirs=80, **more), reading)
    assert {name for name in found if found[name]} == holds


def test_one_wrong_figure_in_a_thousand_misses_the_target():
    right, wrong = ({"wrong figures": is_wrong} for is_wrong in (False, True))
    found = [rates([wrong] + [right] * n, True)["wrong figures"] for n in (999, 1000)]
    assert [(one.count, one.n, one.met) for one in found] == [(1, 1000, False), (1, 1001, True)]


def test_a_figure_in_words_counts_against_only_the_wider_pass_rate():
    plain, spelled = message("none"), message("none", spells_a_figure=True)
    found = rates([judge_filter(plain, False), judge_filter(spelled, True)], True)
    assert {name: (rate.count, rate.n, rate.met) for name, rate in found.items()} == {
        "passed, of those with no digit": (1, 2, False),
        "passed, of those with no figure in words either": (1, 1, True),
        "stopped, of those with a figure in words": (1, 1, None),
    }


@pytest.mark.parametrize(("part", "count"), [("untouched", 1495), ("development", 3200)])
def test_each_file_of_labels_is_all_of_its_part(part, count):
    rows = csv.DictReader(speech.LABELS[part].read_text("utf-8").splitlines()[1:], delimiter="\t")
    assert [speech.part_of(row["id"]) for row in rows] == [part] * count


@pytest.mark.parametrize(("label", "status"), [(70, 0), (75, 1)])
def test_the_command_fails_when_a_target_is_missed(tmp_path, capsys, monkeypatch, label, status):
    row = {"id": "a.1", "side": "buyer", "list": 90, "mine": 60, "theirs": 80, "label": label}
    for name in (speech.DRAWN, speech.FINAL):
        (tmp_path / name).write_text(json.dumps(row | {"text": "I can pay $70."}))
    dialogue = {"id": "a", "list_price": 90, "turns": [["buyer", "$70?"], ["seller", "Hi"]]}
    (tmp_path / speech.DIALOGUES).write_text(json.dumps(dialogue))
    labels = tmp_path / "labels.tsv"
    head = "#\nid\tlabel\tprice\tmine\ttheirs\tflags\n"
    labels.write_text(f"{head}a.0\tprice\t{label}\t\t\tq\na.1\tnone\t\t\t70\t\n")
    monkeypatch.setitem(speech.LABELS, "development", labels)
    assert speech.main([str(tmp_path), "--part", "development", "--json"]) == status
    assert json.loads(capsys.readouterr().out)["met"] is not bool(status)


@pytest.mark.parametrize(
    ("flags", "said"), [([], "one JSON object to a line"), (["--misses"], "would spoil")]
)
def test_a_missing_corpus_and_a_look_at_the_untouched_part_are_refused(
    tmp_path, capsys, flags, said
):
    with pytest.raises(SystemExit, match="2"):
        speech.main([str(tmp_path), *flags])
    assert said in capsys.readouterr().err
