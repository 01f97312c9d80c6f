"""Times sorted tables in a file: loading against DuckDB, a selective filter, small inserts and row group sizes."""

from __future__ import annotations

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from engines import DuckDB, Engine, Tiercel, quoted
from suites import CACHE

PARTS = ("load", "filter", "inserts", "sizes")
KEYS = 1_000_000
SMALL_INSERTS, SMALL_INSERT_ROWS = 10_000, 100
DEFAULT_ROW_GROUP_ROWS = 122_880
ROW_GROUP_SIZES = (8_192, 32_768, DEFAULT_ROW_GROUP_ROWS, 491_520)
SUMS = "SELECT count(*), sum(amount), sum(quantity), max(day) FROM t"
ONE_PERCENT = f"{SUMS} WHERE account >= {KEYS // 2} AND account < {KEYS // 2 + KEYS // 100}"
ONE_KEY = f"{SUMS} WHERE account = {KEYS // 3}"


def events(first: int, end: int) -> str:
    """Rows in which no column says anything of another."""
    return f"""
        SELECT range AS id, (hash(range) % {KEYS})::INTEGER AS account,
            DATE '2020-01-01' + (hash(range, 1) % 2000)::INTEGER AS day, (hash(range, 2) % 100000)::INTEGER AS amount,
            (hash(range, 3) % 50)::INTEGER AS quantity, 'region ' || hash(range, 4) % 20 AS region
        FROM range({first}, {end})"""


def seconds(engine: Engine, sql: str) -> float:
    start = time.perf_counter()
    engine.query(sql)
    return time.perf_counter() - start


def warm_milliseconds(engine: Engine, sql: str) -> float:
    return min(seconds(engine, sql) for _ in range(6)) * 1000


def row_groups_read(engine: Engine, sql: str) -> int:
    plan = engine.query(f"EXPLAIN ANALYZE {sql}").column(1)[0].as_py()
    return int(re.findall(r"Row Groups: (\d+)/", plan)[0])


class Bench:
    def __init__(self, scratch: Path, rows: int, threads: int) -> None:
        self._scratch, self._rows, self._threads = scratch, rows, threads
        self._source = scratch / "events.parquet"
        self._load_seconds: dict[Path, float] = {}

    @contextmanager
    def _opened(self, path: Path, row_group_rows: int = DEFAULT_ROW_GROUP_ROWS) -> Iterator[Engine]:
        with closing(Tiercel(None, self._threads)) as engine:
            engine.query(f"ATTACH {quoted(path)} AS bench (ROW_GROUP_SIZE {row_group_rows}); USE bench")
            yield engine

    def _source_rows(self) -> str:
        if not self._source.exists():
            with closing(DuckDB(None, self._threads)) as engine:
                engine.query(f"COPY ({events(0, self._rows)}) TO {quoted(self._source)}")
        return f"FROM read_parquet({quoted(self._source)})"

    def _table(self, is_sorted: bool = True, row_group_rows: int = DEFAULT_ROW_GROUP_ROWS) -> Path:
        path = self._scratch / f"{is_sorted}_{row_group_rows}.db"
        if path not in self._load_seconds:
            load = f"CREATE TABLE t {'SORTED BY (account)' if is_sorted else ''} AS {self._source_rows()}; CHECKPOINT"
            with self._opened(path, row_group_rows) as engine:
                self._load_seconds[path] = seconds(engine, load)
        return path

    def _first_milliseconds(self, path: Path, sql: str) -> float:
        """The file is newly opened, and the system is told to drop its pages."""
        times = []
        for _ in range(3):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            with self._opened(path) as engine:
                times.append(seconds(engine, sql) * 1000)
        return statistics.median(times)

    def load(self) -> bool:
        load = f"CREATE TABLE t AS {self._source_rows()} ORDER BY account; CHECKPOINT"
        with closing(DuckDB(self._scratch / "sorted.duckdb", self._threads)) as engine:
            theirs = seconds(engine, load)
            expected = engine.query(ONE_PERCENT).to_pylist()
        with self._opened(path := self._table()) as opened:
            answer = opened.query(ONE_PERCENT).to_pylist()
        ours = self._load_seconds[path]
        print(f"sorted load, s: DuckDB {theirs:.2f}, Tiercel {ours:.2f}, {theirs / ours:.1f}x")
        return list(answer[0].values()) == list(expected[0].values())

    def filter(self) -> bool:
        warm, first, answers = [], [], []
        for path in (self._table(is_sorted=False), self._table()):
            first.append(self._first_milliseconds(path, ONE_PERCENT))
            with self._opened(path) as engine:
                warm.append(warm_milliseconds(engine, ONE_PERCENT))
                answers.append(engine.query(ONE_PERCENT).to_pylist())
        for name, (before, after) in (("warm", warm), ("first read", first)):
            print(f"1% filter, {name}, ms: unsorted {before:.2f}, sorted {after:.2f}, {before / after:.1f}x")
        return bool(answers[0] == answers[1])

    def inserts(self) -> bool:
        lookups = [f"{SUMS} WHERE account = {key}" for key in range(KEYS // 100, KEYS, KEYS // 50)]
        with self._opened(self._scratch / "inserts.db") as engine:
            engine.query(f"CREATE TABLE t SORTED BY (account) AS {events(0, 0)}")
            starts = range(0, SMALL_INSERTS * SMALL_INSERT_ROWS, SMALL_INSERT_ROWS)
            times = [seconds(engine, f"INSERT INTO t {events(i, i + SMALL_INSERT_ROWS)}") for i in starts]
            writes = engine.query("SELECT (max(rowid) + 1) / count(*) FROM t").column(0)[0].as_py()
            print(
                f"{SMALL_INSERTS} inserts of {SMALL_INSERT_ROWS} rows: {sum(times):.1f} s, the slowest "
                f"{max(times) * 1000:.0f} ms, each row written {writes:.1f} times"
            )
            answers: list[object] = []
            for stage in ("the inserts", "CHECKPOINT", "OPTIMIZE t"):
                if answers:
                    engine.query(stage)
                read = [row_groups_read(engine, lookup) for lookup in lookups]
                print(f"row groups that a lookup reads after {stage}: {statistics.mean(read):.1f}, at most {max(read)}")
                answers.append(engine.query(ONE_PERCENT).to_pylist())
        return all(answer == answers[0] for answer in answers)

    def sizes(self) -> bool:
        headings = ("row group", "load, s", "file, MB", "key, ms", "key, first", "1%, ms", "1%, first", "all, ms")
        print("".join(f"{heading:>12}" for heading in headings))
        answers = []
        for size in ROW_GROUP_SIZES:
            path = self._table(row_group_rows=size)
            key_first, percent_first = (self._first_milliseconds(path, sql) for sql in (ONE_KEY, ONE_PERCENT))
            with self._opened(path) as engine:
                key, percent, whole = (warm_milliseconds(engine, sql) for sql in (ONE_KEY, ONE_PERCENT, SUMS))
                answers.append(engine.query(ONE_PERCENT).to_pylist())
            cells = (self._load_seconds[path], path.stat().st_size / 1e6, key, key_first, percent, percent_first, whole)
            print(f"{size:12}" + "".join(f"{cell:12.2f}" for cell in cells), flush=True)
        return all(answer == answers[0] for answer in answers)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench sorted", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        bench = Bench(Path(scratch), options.rows, options.threads)
        failed = [part for part in options.parts if not getattr(bench, part)()]
    for part in failed:
        print(f"{part} FAILED: the answers differ")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
