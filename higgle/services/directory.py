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
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HiggleError(
            f"Cannot keep state in {folder}: {error.strerror}. Name a folder with --state."
        ) from error
    app = create_app(folder / DIRECTORY_FILE)
    async with app.router.lifespan_context(app):
        yield app
