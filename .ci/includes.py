"""Which of the project's headers a file includes, and whether the layers allow it."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s+["<]([^">]+)[">]', re.MULTILINE)
LAYER = re.compile(r"^\s*tiercel_layer\(\w+ ([\w/]+)", re.MULTILINE)
PUBLIC = "include"
CLIENTS = ("src/shell", "src/python", "examples", "tests/sql_runner")


@cache
def direct_includes(file: Path) -> tuple[Path, ...]:
    """Paths are relative to the root. System headers are left out."""
    headers = []
    for name in INCLUDE.findall((ROOT / file).read_text(encoding="utf-8")):
        candidates = (ROOT / folder / name for folder in (file.parent, "src", ".", PUBLIC))
        if found := next((path for path in candidates if path.is_file()), None):
            headers.append(found.resolve().relative_to(ROOT))
    return tuple(headers)


def with_all_includes(file: Path) -> set[Path]:
    seen, pending = {file}, [file]
    while pending:
        new = set(direct_includes(pending.pop())) - seen
        seen |= new
        pending += new
    return seen


@cache
def _visible_folders() -> dict[str, list[str]]:
    """A layer sees itself and those before it in CMakeLists.txt. A client sees itself and the public headers."""
    layers = [PUBLIC, *LAYER.findall((ROOT / "CMakeLists.txt").read_text())]
    visible = {layer: layers[: position + 1] for position, layer in enumerate(layers)}
    return visible | {client: [PUBLIC, client] for client in CLIENTS}


def layer_violations(file: Path) -> list[str]:
    return [
        f"{file}: {folder} may not include {header}"
        for folder, visible in _visible_folders().items()
        if file.is_relative_to(folder)
        for header in direct_includes(file)
        if not any(header.is_relative_to(other) for other in visible)
    ]
