import pytest

from protocol.errors import InputError
from scenarios.load import load_scenario

CLEAN = """\
name: restock
item: Jeans
buyer:
  name: Northgate
  quantity: 100
  reservation_price: 88.00
  hard_cap: 90.00
  approval_threshold: 10000
suppliers:
  - name: Alder Mills
    list_price: 104.00
    cost: {uniform: [76, 92]}
  - name: Birch Co. Ltd
    list_price: 99.10
    cost: 80
"""


@pytest.fixture
def clean():
    return CLEAN


@pytest.fixture
def load(tmp_path):
    """Loads YAML, given as text or bytes, from a file called s.yaml."""

    def load(content=CLEAN, overrides=None):
        path = tmp_path / "s.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_scenario(path, overrides)

    return load


@pytest.fixture
def load_list(load, tmp_path):
    """Loads the clean scenario with its suppliers from this CSV, and these keys beside `from`.

    `buyer` and `top` are further keys of the buyer and of the scenario.
    """

    def load_list(content, file="p.csv", buyer=None, top=None, **keys):
        if content is not None:
            (tmp_path / file).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        head = CLEAN[: CLEAN.index("suppliers:")]
        overrides = {f"suppliers.{key}": value for key, value in keys.items()}
        overrides |= {f"buyer.{key}": value for key, value in (buyer or {}).items()} | (top or {})
        return load(f"{head}suppliers:\n  from: {file}\n", overrides)

    return load_list


@pytest.fixture
def refusal(tmp_path):
    """The message with which a call is refused, without the temporary folder's name."""

    def refusal(call, *arguments, **keys):
        with pytest.raises(InputError) as caught:
            call(*arguments, **keys)
        return str(caught.value).replace(f"{tmp_path}/", "")

    return refusal
