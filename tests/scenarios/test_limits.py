import zipfile

import pytest

from scenarios import limits


def alias_chain(first, link, length):
    links = (f"a{n}: &a{n} {link.replace('*', f'*a{n - 1}')}\n" for n in range(1, length))
    return f"a0: &a0 {first}\n" + "".join(links)


YAML_PAST_A_LIMIT = {
    "size": ("#" * (limits.MAX_YAML_BYTES + 1), "limit of 1 MB"),
    "nesting": ("a: " + "[" * 40 + "]" * 40, "limit of 32 levels"),
    "nesting by alias": (alias_chain("x", "[*]", 40), "limit of 32 levels"),
    "values by alias": (alias_chain("x", "[*, *, *, *, *, *]", 20), "aliases expanded"),
    "text by alias": (alias_chain("x" * 20_000, "[*, *, *, *, *]", 6), "aliases expanded"),
}


@pytest.mark.parametrize(("text", "cause"), YAML_PAST_A_LIMIT.values(), ids=YAML_PAST_A_LIMIT)
def test_yaml_past_a_limit_is_refused(load, refusal, text, cause):
    assert cause in refusal(load, text)


@pytest.mark.parametrize(
    ("path", "most", "too_much"),
    [
        ("rounds", 1000, 1001),
        ("buyer.shortlist", 100, 101),
        ("buyer.name", "x" * 200, "x" * 201),
        ("suppliers.0.situation", "x" * 4000, "x" * 4001),
        ("suppliers.0.list_price", 10**10, "10000000000.01"),
        ("suppliers.0.shipping", 10**12 - 10400, 10**12 - 10399),
        ("buyer.reservation_price", 10**10, 10**10 + 1),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_limit_is_inclusive(load, clean, refusal, path, most, too_much):
    assert load(clean, {path: most}) != load(clean)
    assert refusal(load, clean, {path: too_much}).startswith(f"--set {path}: ")


def test_too_many_suppliers_are_refused_inline_and_in_a_list(load, load_list, clean, refusal):
    names = [f"S{n}" for n in range(limits.MAX_SUPPLIERS + 1)]
    inline = [{"name": name, "list_price": 2, "cost": 1} for name in names]
    assert "limit of 10,000" in refusal(load, clean, {"suppliers": inline})
    listed = "Supplier,Price\n" + "".join(f"{name},2\n" for name in names)
    assert "p.csv:10002: over the limit of 10,000 suppliers" in refusal(load_list, listed)


def test_too_many_rows_or_columns_are_refused(load_list, refusal):
    assert "1,048,576 rows" in refusal(load_list, "Supplier,Price\n" + "A,1\n" * limits.MAX_ROWS)
    assert "1,000 columns" in refusal(load_list, "Supplier,Price\nA,1" + "," * 1000)


@pytest.mark.parametrize(
    ("file", "size"), [("p.csv", limits.MAX_CSV_BYTES), ("p.xlsx", limits.MAX_XLSX_BYTES)]
)
def test_too_large_a_price_list_is_refused(load_list, refusal, tmp_path, file, size):
    with (tmp_path / file).open("wb") as sparse:
        sparse.truncate(size + 1)
    assert f"{file}: larger than the limit" in refusal(load_list, None, file)


def test_a_workbook_is_measured_before_it_is_unzipped(load_list, refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "p.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "x")
        archive.infolist()[0].file_size = limits.MAX_XLSX_UNZIPPED_BYTES + 1
    assert "larger when unzipped" in refusal(load_list, None, "p.xlsx")
