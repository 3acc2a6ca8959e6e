import pytest

CLEAN = "Supplier,Item,Price\nCôte Mills,Jeans,1204.50\nTotal,Jeans,99.00\nTotal,Hats,7.25\n"
HEADER = "Supplier,Item,Price\n"

SAVINGS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").replace("1204", "1.204"),
    "sep line": "sep=^\r\n" + CLEAN.replace(",", "^"),
    "title rows": 'Price list,,\n"Spring, ""final"""\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "footer": CLEAN + "Grand total,,1310.75\n,Subtotal:,5\nPrices exclude tax\n",
    "repeated header": CLEAN + HEADER,
    "signs": CLEAN.replace("1204.50", '" $1,204.50 "').replace("99.00", "99 USD"),
    "header spelling": CLEAN.replace(HEADER, ' VENDOR_name , item ,"Unit\nPrice ($)"\n'),
    "float noise": CLEAN.replace("99.00", "99.000000000000001"),
}


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_a_list_as_saved_gives_the_clean_result(load_list, saved):
    assert [
        (supplier.name, listing.item, listing.list_price_minor)
        for supplier in load_list(saved).suppliers
        for listing in supplier.listings
    ] == [("Côte Mills", "Jeans", 120450), ("Total", "Jeans", 9900)]


@pytest.mark.parametrize(
    ("other", "keys", "minor"),
    [("9,50", {}, 125000), ("9.50", {}, 125), ("9", {"decimal": "comma"}, 125000)],
)
def test_other_rows_or_the_decimal_key_settle_two_readings(load_list, other, keys, minor):
    scenario = load_list(f"Supplier;Item;Price\nA;Jeans;1.250\nB;Hats;{other}\n", **keys)
    assert scenario.suppliers[0].listings[0].list_price_minor == minor


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (HEADER + 'A,Jeans,"1,250"\n', 2, "Add 'decimal: point' or 'decimal: comma'"),
        (HEADER + "A,Jeans,1,250.00\n", 2, "more cells than the header"),
        (HEADER + 'A,"Two\nlines",5\nB,Jeans,€90\n', 4, "not in USD"),
        (HEADER + "A,Jeans,-90\n", 2, "negative"),
        (HEADER + "A,Hats,9\n,Jeans,90\n", 3, "no supplier"),
        (HEADER + "A,Jeans,90\nB,,91\n", 3, "no item"),
        (HEADER + 'A,"Hats,9\nB,Jeans,90\n', 2, "quote left open"),
        ("Supplier,Item,Price,Cost\nA,Jeans,90,91\n", 2, "above the list price"),
        ("Supplier,Item,Price,Currency\nA,Jeans,90,EUR\n", 2, "not in USD"),
        ("Supplier,Item,Price (EUR)\nA,Jeans,90\n", 2, "not in USD"),
        (
            "Title\nSupplier,Item,Pack Price,Unit Price\nA,Jeans,90,9\n",
            3,
            "'Pack Price' or 'Unit Price'",
        ),
        ("Supplier,Artikel,Price\nA,Hats,9\n", 1, "no column is clearly the item"),
        ("Title\nLieferant;Artikel;Preis\nA;Hats;9\n", 2, "'Lieferant', 'Artikel', 'Preis'"),
    ],
)
def test_a_doubt_is_refused_with_file_line_and_fix(load_list, refusal, content, line, cause):
    message = refusal(load_list, content)
    assert message.startswith(f"p.csv:{line}: ")
    assert cause in message


def test_a_misspelt_column_gets_a_suggestion(load_list, refusal):
    message = refusal(load_list, CLEAN, columns={"price": "Prise"})
    assert message == "p.csv:1: there is no column 'Prise'. Did you mean 'Price'?"


def test_unpriced_rows_are_counted_and_other_items_faults_do_not_matter(load_list):
    rows = "A,Jeans,90\nB,Jeans,0\nC,Jeans,\nD,Jeans,n/a\nE,Jeans,POA\nE,Pins,0.0000001\n"
    scenario = load_list(HEADER + rows, cost_ratio=0.8)
    assert [supplier.name for supplier in scenario.suppliers] == ["A"]
    assert scenario.notices == (
        "p.csv: Skipped 4 rows with a zero or empty price, first at line 3.",
    )
