"""Terms as formats 1 and 2 stored them, in today's shape.

They had one price and one quantity for a main item, which only the session's opening named, and
`lines` for any others. A migration rewrites most of them. A journal's rows are hashed into the
audit trail, so they stay as they were written and are upgraded as they are read.
"""

from typing import Any

from msgspec import json


def in_lines(document: str | bytes, item: str = "") -> str:
    """`item` is the main one, for a JSON document that does not name it."""
    return json.encode(_upgraded(json.decode(document), item)).decode()


def _upgraded(node: Any, item: str) -> Any:
    if isinstance(node, list):
        return [_upgraded(one, item) for one in node]
    if not isinstance(node, dict):
        return node
    opening = node.get("opening", node)
    if isinstance(opening, dict) and "list_terms" in opening:
        item = opening.get("item", item)
    item = node.get("commodity", item)
    return {
        key: _terms(value, item) if _is_old_terms(key, value) else _upgraded(value, item)
        for key, value in node.items()
        if key != "item" or "list_terms" not in node
    }


def _is_old_terms(key: str, value: Any) -> bool:
    is_terms = key in ("terms", "list_terms") and isinstance(value, dict)
    return is_terms and isinstance(value.get("unit_price_minor"), int)


def _terms(old: dict[str, Any], item: str) -> dict[str, Any]:
    first = {"item": item} | {key: old.pop(key) for key in ("quantity", "unit_price_minor")}
    return old | {"lines": [first, *old.get("lines", ())]}
