import pytest

from negotiation.llm.templates import Templates
from protocol.errors import InputError
from scenarios.load import bundled_path, load_scenario


def test_a_file_of_ones_own_replaces_that_prompt_alone(buy, tmp_path):
    (tmp_path / "writer.txt").write_text('Be gruff for {party}. Spend $5 on {"a": 1}.')
    decide, write = buy(prompts=str(tmp_path)).calls[:2]
    assert write.request.system == 'Be gruff for Northgate Outfitters. Spend $5 on {"a": 1}.'
    assert decide.request == buy().calls[0].request


def test_the_folder_is_found_beside_the_scenario(tmp_path):
    (tmp_path / "mine").mkdir()
    text = bundled_path("hostile").read_text().replace("kind: llm", "kind: llm\n    prompts: mine")
    (tmp_path / "s.yaml").write_text(text)
    options = load_scenario(tmp_path / "s.yaml").buyer.negotiator.options
    assert options["prompts"] == str((tmp_path / "mine").resolve())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_prompt_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "Writer.TXT").write_bytes("Café\r\n{party}\r\n".encode(encoding))
    assert Templates(str(tmp_path)).fill("writer", {"party": "{item}"}) == "Café\n{item}"


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("writer.txt", "Hello.\nOur limit is {limit}.", "writer.txt:2: this prompt has no {limit}"),
        ("write.txt", "{history}", "has no {history}"),
        ("buyer.txt", "{hard_cap}", "has no {hard_cap}"),
        ("byer.txt", "Hello.", "is not one of the prompts"),
        ("situations.txt", " \n", "is empty"),
        ("buyer.md", "Hello.", "has no prompts"),
        ("buyer.txt", "x" * 1_000_001, "over the limit"),
    ],
    ids=range(7),
)
def test_a_faulty_prompt_is_refused_with_its_place(tmp_path, name, text, problem):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError) as refusal:
        Templates(str(tmp_path))
    assert problem in str(refusal.value)
