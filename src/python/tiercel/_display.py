"""A relation's first and last rows as a table of text or of HTML. Whatever the data holds stays text."""

from __future__ import annotations

import html
import re
import shutil
import unicodedata
from typing import NamedTuple

_NUMBER = re.compile(r"(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))")
_CELL_WIDTH = 60
_BORDER_WIDTH = 3


class Column(NamedTuple):
    name: str
    type: str
    cells: list[str | None]

    @property
    def is_number(self) -> bool:
        return _NUMBER.fullmatch(self.type) is not None


class Preview(NamedTuple):
    columns: list[Column]
    gap: int | None  # Rows are left out before this one.
    summary: str


def _escaped(text: str) -> str:
    """Control characters, and those that reorder text, are spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u200d" else c.encode("unicode_escape").decode() for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def _cut(text: str, width: int) -> str:
    shown = _escaped(text[: 4 * width])
    if _width(shown) <= width and len(text) <= 4 * width:
        return shown
    while _width(shown) >= width:
        shown = shown[:-1]
    return shown + "…"


def _lines(column: Column, gap: int | None, limit: int) -> list[str]:
    """The name, the type and the cells, all of one width."""
    texts = [column.name, column.type.lower(), *("NULL" if cell is None else cell for cell in column.cells)]
    texts = [_cut(text, limit) for text in texts]
    if gap is not None:
        texts.insert(2 + gap, "·")
    width = max(map(_width, texts))
    paddings = (" " * (width - _width(text)) for text in texts)
    return [pad + text if column.is_number else text + pad for text, pad in zip(texts, paddings, strict=True)]


def as_text(preview: Preview, max_width: int | None = None) -> str:
    room = (max_width or shutil.get_terminal_size((120, 0)).columns) - 1
    limit = max(room - _BORDER_WIDTH, 2) if len(preview.columns) == 1 else _CELL_WIDTH
    columns: list[list[str]] = []
    for column in preview.columns:
        lines = _lines(column, preview.gap, limit)
        room -= _width(lines[0]) + _BORDER_WIDTH
        if columns and room < 0:
            break
        columns.append(lines)

    def rule(left: str, middle: str, right: str) -> str:
        return left + middle.join("─" * (_width(lines[0]) + 2) for lines in columns) + right

    rows = ["│ " + " │ ".join(row) + " │" for row in zip(*columns, strict=True)]
    summary = preview.summary
    if len(columns) < len(preview.columns):
        summary += f", {len(preview.columns):,} columns ({len(columns)} shown)"
    return "\n".join([rule(*"┌┬┐"), *rows[:2], rule(*"├┼┤"), *rows[2:], rule(*"└┴┘"), summary])


def as_html(preview: Preview) -> str:
    def safe(text: str) -> str:
        return html.escape(_cut(text, 4 * _CELL_WIDTH))

    def cell(column: Column, value: str | None) -> str:
        side = "right" if column.is_number else "left"
        return f'<td style="text-align: {side}">{"<i>NULL</i>" if value is None else safe(value)}</td>'

    head = "".join(f"<th>{safe(c.name)}<br><small>{safe(c.type.lower())}</small></th>" for c in preview.columns)
    cells = ([cell(column, value) for value in column.cells] for column in preview.columns)
    rows = ["".join(row) for row in zip(*cells, strict=True)]
    if preview.gap is not None:
        rows.insert(preview.gap, "<td>⋮</td>" * len(preview.columns))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    # The classes keep MathJax from typesetting what stands between dollar signs.
    table = f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return f"{table}<p>{preview.summary}</p>"
