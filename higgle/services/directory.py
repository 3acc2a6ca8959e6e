"""The directory as a service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.types import ASGIApp

from directory.server import create_app
from protocol.errors import HiggleError

DIRECTORY_FILE = "directory.sqlite"


@asynccontextmanager
async def directory_service(folder: Path) -> AsyncIterator[ASGIApp]:
    app = create_app(_file_in(folder))
    async with app.router.lifespan_context(app):
        yield app


def _file_in(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HiggleError(
            f"Cannot keep state in {folder}: {error.strerror}. Name a folder with --state."
        ) from error
    return folder / DIRECTORY_FILE
