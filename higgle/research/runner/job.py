"""What a kind of batch job must say about itself, and the chunks in which it is played."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import pyarrow as pa
from msgspec import Struct

from higgle.research.cell import BaseCell, Cell
from higgle.research.inputs.fingerprint import Files, Fingerprint
from higgle.research.runner.outages import Loss, loss_of
from higgle.research.runner.spool import Spooled
from higgle.world.checks import require_guarded
from higgle.world.simulation import Run, Simulation
from negotiation.llm.call import Call
from negotiation.llm.recording import Recording

if TYPE_CHECKING:
    from higgle.research.runner.folder import Folder
    from higgle.research.runner.manifest import Manifest

AnyCell = TypeVar("AnyCell", bound=BaseCell)
ScenarioCell = TypeVar("ScenarioCell", bound=Cell)

RUN_SECONDS = 10
MODEL_RUN_SECONDS = 3600

# A job whose `runs` table has these gets a note of the purchases in which something failed.
FAILURES = {"failed": pa.int64(), "first_failure": pa.string()}

_MAX_CHUNK_OFFERS = 200_000


class Chunk(Struct, Generic[AnyCell], frozen=True):
    """Some runs of one cell, with all that a worker needs to play them on any machine.

    A run that took its worker down comes back in a chunk of its own, to be written down as `lost`,
    or as a `forfeit` if the fault was a negotiator's and the job counts that as a result.
    A worker on this machine may spool long tables to the folder `scratch`.
    """

    job: "type[Job[AnyCell]]"
    index: int
    cell: AnyCell
    seed: int
    runs: Sequence[int]
    files: Files = {}
    timeout_seconds: float = RUN_SECONDS
    fingerprint: Fingerprint | None = None
    replay: Recording | None = None
    allowance_usd: Decimal | None = None
    lost: Loss | None = None
    forfeit: Loss | None = None
    scratch: Path | None = None


class Job(ABC, Generic[AnyCell]):
    """The class describes a kind of job. A worker makes an instance to play each chunk.

    `command` begins the job, and `unit` is what its runs are called. `schemas` has its tables,
    with `runs` last: they are written in order, and a run is finished once `runs` has its row.
    A folder is whole without its `optional_tables`.
    """

    command: ClassVar[str]
    unit: ClassVar[str]
    cell_type: ClassVar[type[BaseCell]] = Cell
    schemas: ClassVar[Mapping[str, pa.Schema]]
    optional_tables: ClassVar[Sequence[str]] = ()
    forfeits: ClassVar[bool] = False
    keeps_recordings: ClassVar[bool] = False
    takes_free_speech: ClassVar[bool] = False

    def __init__(self, chunk: Chunk[AnyCell]) -> None:
        if not self.takes_free_speech:
            require_guarded(chunk.cell.speech)
        self.chunk, self.cell = chunk, chunk.cell
        self.model_client = chunk.cell.connect(chunk.allowance_usd, chunk.replay)
        self.calls: dict[int, list[Call]] = {}
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)

    @staticmethod
    @abstractmethod
    def run_seed(seed: int, run: int) -> int:
        """The same in every cell, which pairs the runs."""

    @staticmethod
    def origin(cell: AnyCell, seed: int) -> str:
        """Names a run in a recording, where the seed in a call would not tell it from another."""
        return ""

    @staticmethod
    def most_runs(cell: AnyCell) -> int:
        """How many runs a chunk may have, which is how many a stop can cost."""
        return 1

    @staticmethod
    def time_limit(cell: AnyCell) -> float:
        """The seconds that a run has, unless --timeout says otherwise."""
        return MODEL_RUN_SECONDS if cell.calls_servers else RUN_SECONDS

    @staticmethod
    def workers(cell: AnyCell) -> int | None:
        """How many to use unless --workers says otherwise. None is one for each core."""
        # A model's server may have room for only one call at a time.
        return 1 if cell.calls_servers else None

    @staticmethod
    def upgrade(folder: "Folder[AnyCell]", now: "Manifest[AnyCell]", files: Files) -> str | None:
        """Make a folder of an earlier format fit to carry on, or say why it cannot be."""
        return "an earlier release of higgle began it"

    @abstractmethod
    async def play(self, run: int, seed: int) -> Loss | None:
        """Play the run and add its rows, or say why it is lost."""

    def add(self, table: str, run: int, **values: Any) -> None:
        self._rows[table].append({"cell": self.chunk.index, "run": run, **values})

    def tables(self) -> Mapping[str, pa.Table | Spooled]:
        schemas = self.schemas.items()
        return {name: pa.Table.from_pylist(self._rows[name], schema) for name, schema in schemas}


class PurchaseJob(Job[ScenarioCell]):
    """A job whose every run is one purchase in memory."""

    def __init__(self, chunk: Chunk[ScenarioCell], **options: Any) -> None:
        super().__init__(chunk)
        self.simulation = Simulation(self.cell.scenario, model_client=self.model_client, **options)
        self.uses_models = self.cell.uses_models
        self._is_coded = self.cell.is_coded
        self._meets_outages = self.uses_models or bool(self.cell.catalogues())

    @staticmethod
    def most_runs(cell: ScenarioCell) -> int:
        if cell.calls_servers or cell.estimate().cost_usd != 0:
            # A run that was paid for is written at once.
            return 1
        scenario = cell.scenario
        sellers = min(scenario.buyer.shortlist, len(scenario.suppliers))
        # A call to the stand-in weighs about as much as a hundred offers.
        weight = 2 * scenario.rounds * sellers + 100 * cell.estimate().calls
        return _MAX_CHUNK_OFFERS // weight

    async def play(self, run: int, seed: int) -> Loss | None:
        played = self.simulation.play(seed) if self._is_coded else await self.simulation.run(seed)
        if self.uses_models:
            self.calls[seed] = played.log.calls
            self.model_client.raise_on_miss()
        loss = loss_of(played, self.cell.scenario) if self._meets_outages else None
        if loss is None:
            self.keep(run, seed, played)
        return loss

    @abstractmethod
    def keep(self, run: int, seed: int, played: Run) -> None:
        """Add the rows of a purchase that met no outage."""


def failures_of(played: Run) -> dict[str, Any]:
    """The columns of `FAILURES`. A purchase may outlive a negotiator, whose author must know."""
    failures = (session.failure for session in played.log.sessions.values())
    details = [one.detail or one.cause for one in failures if one]
    return {"failed": int(bool(details)), "first_failure": next(iter(details), "")}
