"""Writes and reads each format at two sizes, each time in a new process, and compares the peaks of memory.

It is also where Arrow files are timed, since DuckDB reads and writes them only with an extension.
"""

from __future__ import annotations

import tempfile
from contextlib import closing
from pathlib import Path

from engines import quoted
from lane import Entrant, Lane
from suites import CACHE

SMALL_ROWS = 1_000_000
# Memory comes in huge pages, and how many pieces are in flight depends on the threads' luck.
SLACK_SHARE, SLACK_MEGABYTES = 0.1, 16
ROWS = "SELECT i AS id, hash(i) % 1000 AS zone, 'driver ' || hash(i) % 50000 AS note FROM range({}) t(i)"


def _measure(entrant: Entrant, sql: str, scratch: Path) -> tuple[float, float]:
    with closing(Lane(entrant, [], scratch)) as lane:
        return lane.milliseconds(sql), lane.peak_megabytes()


def check_file_memory(entrant: Entrant, scale: float) -> bool:
    small = int(SMALL_ROWS * scale)
    print(f"\n{'peak MB, at rows':20}{small:12,}{small * 10:12,}{'ms':>12}")
    holds = True
    for extension in ("csv", "csv.gz", "json", "parquet", "arrow"):
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            paths = {rows: quoted(Path(folder) / f"{rows}.{extension}") for rows in (small, small * 10)}
            steps = {
                "write": [f"COPY ({ROWS.format(rows)}) TO {path}" for rows, path in paths.items()],
                "read": [f"SELECT sum(id), sum(zone), max(note) FROM {path}" for path in paths.values()],
            }
            for step, statements in steps.items():
                (_, before), (milliseconds, after) = (_measure(entrant, sql, Path(folder)) for sql in statements)
                grew = after > before * (1 + SLACK_SHARE) + SLACK_MEGABYTES
                holds &= not grew
                figures = f"{before:12.0f}{after:12.0f}{milliseconds:12.0f}"
                print(f"{f'{step} {extension}':20}{figures}{' FAILED' if grew else ''}", flush=True)
    return holds
