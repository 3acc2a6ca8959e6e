"""Digests of Python code: higgle's own, and a plugin's with all that it imports."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from hashlib import sha256
from importlib import import_module, metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

OWN_PACKAGES = (
    *("buyer_agent", "directory", "higgle", "negotiation"),
    *("protocol", "scenarios", "settlement", "supplier_agents"),
)

# No run goes through these.
_UNPLAYED = re.compile(
    r"higgle/(cli|operations|research/report|services|web)/|settlement/rails/stripe"
)
_STRING_OR_NOISE = re.compile(
    rb'("""(?:[^"\\]|\\.|"(?!""))*+"""|"(?:[^"\\\n]|\\.)*+"'
    rb"|'''(?:[^'\\]|\\.|'(?!''))*+'''|'(?:[^'\\\n]|\\.)*+')"
    rb"|\s*#[^\n]*|\s+(?=\n)",
    re.DOTALL,
)


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


@lru_cache(maxsize=1024)
def code_digest(code: bytes) -> str:
    """The same whatever the comments, blank lines and line endings."""
    return digest(_STRING_OR_NOISE.sub(rb"\1", code.replace(b"\r\n", b"\n")).strip())


def own_code() -> dict[str, str]:
    """A digest of each of higgle's packages. A version number does not move with every change."""
    digests = {}
    for package in OWN_PACKAGES:
        folder = Path(import_module(package).__path__[0])
        paths = (path for kind in ("*.py", "*.toml") for path in folder.rglob(kind))
        named = {path.relative_to(folder.parent).as_posix(): path for path in paths}
        lines = (
            f"{name} {code_digest(path.read_bytes())}"
            for name, path in sorted(named.items())
            if not _UNPLAYED.match(name) and path.is_file()
        )
        digests[package] = digest("\n".join(lines).encode())
    return digests


def plugin_file(source: str) -> Path | None:
    """`source` is a file's path, or a module's name."""
    return Path(source) if source.endswith(".py") else _module_file(source)


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"}.intersection(path.parts))


def _module_file(name: str) -> Path | None:
    spec = _find(name)
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None


def imported_code(code: bytes, module: str = "") -> dict[str, str]:
    """All that the code imports, however indirectly: each module's digest, or a library's version.

    `module` is the code's own name, if it has one. Nothing is imported to find out.
    """
    own_top = module.partition(".")[0]
    found, seen, waiting = {}, set(), [module, *_imports(code, "")]
    while waiting:
        name = waiting.pop()
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if not top or name in seen or top in sys.stdlib_module_names or top in OWN_PACKAGES:
            continue
        seen.add(name)
        if top != own_top and (version := _library_version(top)) is not None:
            found[top] = version
            continue
        waiting.append(parent)
        if (file := _module_file(name)) is not None and file.is_file():
            content, is_text = file.read_bytes(), file.suffix == ".py"
            found[name] = code_digest(content) if is_text else digest(content)
            waiting += _imports(content, name if file.stem == "__init__" else parent)
    return found


@lru_cache(maxsize=1024)
def _imports(code: bytes, package: str) -> tuple[str, ...]:
    try:
        nodes = ast.walk(ast.parse(code))
    except (SyntaxError, ValueError):
        return ()
    return tuple(name for node in nodes for name in _named(node, package))


def _named(node: ast.AST, package: str) -> Iterator[str]:
    """In `from a import b`, either name may be a module's."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = package.rsplit(".", node.level - 1)[0] if node.level else ""
        base = ".".join(filter(None, (above, node.module)))
        yield from (f"{base}.{alias.name}" for alias in node.names)


def _find(name: str) -> ModuleSpec | None:
    """Unlike `find_spec`, it runs no package to find a module inside it."""
    parent = name.rpartition(".")[0]
    try:
        if not parent:
            return find_spec(name)
        package = _find(parent)
        folders = package and package.submodule_search_locations
        return PathFinder.find_spec(name, list(folders)) if folders else None
    except (ImportError, KeyError, ValueError):
        return None


def _library_version(top: str) -> str | None:
    """None for code that is not installed, or is installed for editing."""
    file = _module_file(top)
    if file is None or not is_installed(file):
        return None
    try:
        return metadata.version(top)
    except metadata.PackageNotFoundError:
        return " ".join(map(metadata.version, sorted(set(_libraries().get(top, ()))))) or None


_libraries = cache(metadata.packages_distributions)
