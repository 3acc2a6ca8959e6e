import json


def test_a_desk_that_has_quoted_its_ceiling_holds_against_a_better_bid(cli, tmp_path):
    def ask(*arguments):
        return json.loads(cli(*arguments, "--json").stdout)

    (tmp_path / "low.yaml").write_text("guardrails: {max_discount: 10%}")
    desk = f"suppliers.0.negotiator={{kind: desk, file: {tmp_path}/low.yaml}}"
    ask("run", "quote-desk", "--transport", "local", "--set", desk)
    (quote,) = ask("quotes", "list")
    ask("quotes", "rule", quote["id"], "approve", "--role", "sales-owner")
    (result,) = ask("resume")
    assert (result["outcome"], result["total"]) == ("settled", "8235.00")
