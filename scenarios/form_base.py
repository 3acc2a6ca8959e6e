"""What every form shares: keys in any spelling, and unknown keys that can be explained."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from scenarios.document import key_form


@dataclass(frozen=True)
class UnknownKey:
    """Stands in for an unknown key's value, to carry the known keys to the error message."""

    known: tuple[str, ...]
    has_value: bool


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _respell_keys(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        known = tuple(field.alias or name for name, field in cls.model_fields.items())
        respelled = {}
        for key, value in typed.items():
            if key_form(key) not in known:
                is_open = cls.model_config["extra"] == "allow"
                respelled[key] = value if is_open else UnknownKey(known, value is not None)
            elif value is not None:
                respelled[key_form(key)] = value
        return respelled
