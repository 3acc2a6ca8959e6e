"""The structure of an OASF record. OASF's taxonomies of skills and domains are not bundled."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from directory.content import Record
from directory.errors import InvalidRecord

Text = Annotated[str, Meta(max_length=2000)]
Name = Annotated[str, Meta(min_length=1, max_length=2000)]
Url = Annotated[str, Meta(max_length=2000, pattern=r"^[A-Za-z][A-Za-z0-9+.-]*:\S+\Z")]
# A class's id takes two digits for each of a taxonomy's levels, of which there are three.
ClassId = Annotated[int, Meta(ge=1, le=999_999)]

# All that decoding JSON can raise: bad syntax or shape, bad UTF-8, and very deep nesting.
JSON_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

A2A_MODULE = "integration/a2a"
A2A_MODULE_ID = 203

_MAX_FAULT_CHARACTERS = 300

# The modules of every release that is accepted, with their ids.
_MODULE_IDS = {
    "core/observability": 101,
    "core/evaluation": 102,
    "core/llm": 102,
    "core/llm/model": 10201,
    "core/llm/prompt": 10202,
    "core/language_model": 103,
    "core/language_model/prompt": 10301,
    "core/language_model/agentskills": 10302,
    "integration/acp": 201,
    "integration/mcp": 202,
    A2A_MODULE: A2A_MODULE_ID,
    "integration/agentspec": 204,
}


class _Object(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    annotations: dict[Text, Text] = {}


class _Class(_Object):
    """A skill or a domain."""

    id: ClassId = 0
    name: Name = ""

    def __post_init__(self) -> None:
        if not (self.id or self.name):
            raise ValueError("Expected an `id` or a `name`")
        if self.id and self.name and (len(str(self.id)) - 1) // 2 != self.name.count("/"):
            raise ValueError(f"The id {self.id} cannot be that of {self.name!r}")


class _Module(_Object):
    name: Name
    data: dict[str, Any]
    id: ClassId = 0
    artifact: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.name not in _MODULE_IDS:
            raise ValueError(f"There is no module {self.name!r}")
        if self.id and self.id != _MODULE_IDS[self.name]:
            raise ValueError(f"The id of {self.name} is {_MODULE_IDS[self.name]}")
        if self.name == A2A_MODULE and not isinstance(self.data.get("card_data"), dict):
            raise ValueError("Expected the agent's card in `data.card_data`")


class _Locator(_Object):
    type: Literal[
        "unspecified", "helm_chart", "container_image", "package", "source_code", "binary", "url"
    ]
    urls: Annotated[list[Url], Meta(min_length=1)]


class _EarlyLocator(_Object):
    type: Name
    url: Url
    size: int = 0
    digest: Text = ""


class _Common(_Object, kw_only=True):
    name: Name
    version: Name
    schema_version: str
    description: Annotated[str, Meta(max_length=10_000)]
    authors: Annotated[list[Name], Meta(min_length=1)]
    created_at: datetime
    skills: Annotated[list[_Class], Meta(min_length=1)]
    domains: list[_Class] = []
    modules: list[_Module] = []


class _Record(_Common):
    locators: list[_Locator] = []


class _EarlyRecord(_Common):
    locators: list[_EarlyLocator]
    previous_record_cid: Annotated[str, Meta(pattern=r"^[A-Za-z0-9+/=]{46,120}\Z")] = ""


_SHAPES: dict[str, type[_Common]] = {"0.8": _EarlyRecord, "1.0": _Record, "1.1": _Record}


def check_structure(record: Record) -> None:
    """Raise `InvalidRecord`, with the path of the first fault."""
    release, _, patch = str(record.get("schema_version")).rpartition(".")
    if release not in _SHAPES or not patch.isdecimal():
        known = ", ".join(f"{release}.x" for release in _SHAPES)
        raise InvalidRecord(f"The record's `schema_version` must be one of {known}.")
    try:
        msgspec.convert(record, _SHAPES[release])
    except msgspec.ValidationError as error:
        raise InvalidRecord(f"The record is not valid OASF: {fault(error)}.") from error


def fault(error: Exception | str) -> str:
    """A complaint made short and safe to show: it may quote a stranger."""
    return repr(str(error)[:_MAX_FAULT_CHARACTERS])[1:-1]
