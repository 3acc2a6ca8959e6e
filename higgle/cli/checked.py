"""What `higgle check` shows: each line's suppliers, and how each price list was read."""

from collections import defaultdict
from typing import Any

from higgle.cli.output import say, say_table
from protocol.money import Price, to_decimal
from protocol.names import name_key
from scenarios.price_list.report import Report
from scenarios.problems import counted
from scenarios.schema import ListingSpec, Scenario

_LINES_SHOWN = 10
# A condition of sale, its wording, and the value at which it goes without saying.
_CONDITIONS = (
    ("shipping", "shipping {:,}", 0),
    ("min_quantity", "at least {:,}", 1),
    ("pack_size", "in multiples of {:,}", 1),
    ("min_order", "orders from {:,}", 0),
    ("stock", "{:,} in stock", None),
)


def document(scenario: Scenario, sellers: list[tuple[str, Price]]) -> dict[str, Any]:
    """`sellers` counts only if others run the suppliers, when it is all that is known of them."""
    currency, listings = scenario.currency, defaultdict(list)
    for supplier in scenario.suppliers:
        for listing in supplier.listings:
            listings[name_key(listing.item)].append((supplier.name, listing))
    lines: list[dict[str, Any]] = [
        {
            "item": line.item,
            "quantity": line.quantity,
            "suppliers": [
                {"name": name, **_listed(listing, line.quantity, currency)}
                for name, listing in listings[name_key(line.item)]
            ],
        }
        for line in scenario.order
    ]
    if scenario.remote:
        found = [
            {"name": name, "list_price": to_decimal(at, currency) if at else None}
            for name, at in sellers
        ]
        lines = [lines[0] | {"suppliers": found}]
    first = [{key: one[key] for key in ("name", "list_price")} for one in lines[0]["suppliers"]]
    return {
        "name": scenario.name,
        "item": scenario.item,
        "speech": scenario.speech,
        "suppliers": first,
        "lines": lines,
        "price_lists": list(map(_read, scenario.origin.price_lists)),
    }


def show(file: str, currency: str, document: dict[str, Any]) -> None:
    for table in document["price_lists"]:
        _show_table(table)
    opening = f"{file} is valid. "
    for line in document["lines"]:
        say(f"{opening}Suppliers of {line['item']}, with list prices in {currency}:")
        opening = ""
        for one in sorted(line["suppliers"], key=lambda one: one["list_price"] or 0):
            told = [
                text.format(one[key])
                for key, text, usual in _CONDITIONS
                if one.get(key, usual) != usual
            ]
            price = f"{one['list_price']:,}" if one["list_price"] else "to be asked in words"
            say(f"  {one['name']}: " + "; ".join([price, *told]))
        if not line["suppliers"]:
            say("  none")


def _listed(listing: ListingSpec, quantity: int, currency: str) -> dict[str, Any]:
    return {
        "list_price": to_decimal(listing.price_for(quantity), currency),
        "shipping": to_decimal(listing.shipping_minor, currency),
        "delivery_days": listing.delivery_days,
        "min_quantity": listing.min_quantity,
        "pack_size": listing.pack_size,
        "min_order": to_decimal(listing.min_order_minor, currency),
        "stock": listing.stock,
    }


def _read(report: Report) -> dict[str, Any]:
    return {
        "file": report.file,
        "sheet": report.sheet or None,
        "header_line": report.header_line,
        "columns": [one._asdict() for one in report.columns],
        "left_out": [
            {"reason": reason, "lines": sorted(set(lines))}
            for reason, lines in report.left_out.items()
        ],
    }


def _show_table(table: dict[str, Any]) -> None:
    label = table["file"] + (f", sheet {table['sheet']}" if table["sheet"] else "")
    if table["header_line"] is None:
        say(f"{label}: not read, as it has no suppliers' prices.")
    else:
        say(f"{label}, with its header at line {table['header_line']}:")
        say_table([("", one["header"], one["meaning"]) for one in table["columns"]])
    for one in table["left_out"]:
        lines = one["lines"]
        shown = ", ".join(map(str, lines[:_LINES_SHOWN])) + ", ..." * (len(lines) > _LINES_SHOWN)
        say(f"  Left out {counted(len(lines), 'row')} {one['reason']}: {shown}")
    say()
