from pathlib import Path

from protocol.errors import InputError
from scenarios.form import PriceListForm, ScenarioForm
from scenarios.schema import Listing


def read_price_list(
    path: Path, source: PriceListForm, scenario: ScenarioForm
) -> tuple[dict[str, list[Listing]], list[str]]:
    raise InputError("Price lists cannot be read yet.")
