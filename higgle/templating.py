"""Templates for pages that are saved as files, in which anyone's words stay visible text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from protocol.text import clean


def templates_in(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: clean(value) if type(value) is str else value,
    )
