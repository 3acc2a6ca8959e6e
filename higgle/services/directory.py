"""The directory as a service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.types import ASGIApp

from directory.server import create_app

DIRECTORY_FILE = "directory.sqlite"


@asynccontextmanager
async def directory_service(folder: Path) -> AsyncIterator[ASGIApp]:
    app = create_app(folder / DIRECTORY_FILE)
    async with app.router.lifespan_context(app):
        yield app
