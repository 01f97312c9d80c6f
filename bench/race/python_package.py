"""Races the Python package against DuckDB's in one process, and against the C interface on TPC-H."""

from __future__ import annotations

import argparse
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import duckdb
import engines
import numpy
import pandas
import polars
from answers import RELATIVE_TOLERANCE, difference
from suites import load_suite

import tiercel

SMALL_REPEATS = 300
GROUPING = "SELECT k, count(*) AS n, sum(v) AS total FROM frame GROUP BY k ORDER BY k"


class Case(NamedTuple):
    name: str
    goal: float
    run: Callable[[Any], Any]
    same: Callable[[Any, Any], bool] = lambda ours, theirs: bool(ours == theirs)
    repeats: int = 1


def fastest(works: list[Callable[[], object]], runs: int, repeats: int = 1) -> list[float]:
    """Milliseconds of each, which take turns. Freeing a result is not counted."""
    best = [float("inf")] * len(works)
    for _, (position, work) in itertools.product(range(runs), enumerate(works)):
        start = time.perf_counter()
        results = [work() for _ in range(repeats)]
        best[position] = min(best[position], (time.perf_counter() - start) * 1000 / repeats)
        del results
    return best


def same_numbers(ours: Any, theirs: Any) -> bool:
    return bool(numpy.allclose(ours, theirs, rtol=RELATIVE_TOLERANCE, atol=0))


def group(frame: Any, db: Any) -> Any:
    return db.execute(GROUPING).fetchall()


def cases(rows: int) -> Iterator[Case]:
    yield Case("SELECT 1", 5, lambda db: db.execute("SELECT 1").fetchall(), repeats=SMALL_REPEATS)
    yield Case("SELECT ? + 1", 5, lambda db: db.execute("SELECT ? + 1", [1]).fetchall(), repeats=SMALL_REPEATS)
    yield Case("sql('SELECT 1')", 5, lambda db: db.sql("SELECT 1").fetchall(), repeats=SMALL_REPEATS)
    insert = "INSERT INTO log VALUES (?, ?, ?)"
    yield Case("one-row insert", 5, lambda db: db.execute(insert, (1, "text", 0.5)).rowcount, repeats=SMALL_REPEATS)
    yield Case("to Arrow", 2, lambda db: db.sql("FROM items").to_arrow_table(), lambda a, b: bool(a.equals(b)))
    yield Case("to pandas", 2, lambda db: db.sql("FROM items").df(), lambda a, b: bool(a.equals(b)))
    yield Case("fetchall of a tenth", 2, lambda db: db.execute(f"FROM items WHERE id < {rows // 10}").fetchall())
    random = numpy.random.default_rng(1)
    data = {"k": random.integers(0, 1000, rows), "v": random.random(rows)}
    yield Case("grouping over pandas", 2, partial(group, pandas.DataFrame(data)), same_numbers)
    yield Case("grouping over Polars", 2, partial(group, polars.DataFrame(data)), same_numbers)


def report(name: str, ours: float, theirs: float, goal: float) -> None:
    verdict = "" if theirs / ours >= goal else f"  below the goal of {goal:.2g}"
    print(f"{name:<28}{ours:>10.4g} ms{theirs:>10.4g} ms{theirs / ours:>8.2f}x{verdict}", flush=True)


def race_duckdb(rows: int, runs: int, threads: int) -> None:
    print(f"{f'{rows:,} rows':<28}{'Tiercel':>13}{'DuckDB':>13}")
    connections = [tiercel.connect(config={"threads": threads}), duckdb.connect(config={"threads": threads})]
    connections[1].execute("SET enable_progress_bar = false")
    for db in connections:
        db.execute("CREATE TABLE log (id BIGINT, name VARCHAR, score DOUBLE)")
        columns = "range AS id, (range % 1000)::INTEGER AS k, range / 7 AS price, 'item ' || range % 5000 AS name"
        db.execute(f"CREATE TABLE items AS SELECT {columns} FROM range({rows})")
    for case in cases(rows):
        if not case.same(*map(case.run, connections)):
            sys.exit(f"{case.name}: the answers differ")
        ours, theirs = fastest([partial(case.run, db) for db in connections], runs, case.repeats)
        report(case.name, ours, theirs, case.goal)
    start = partial(subprocess.run, check=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""})
    ours, theirs = fastest(
        [partial(start, [sys.executable, "-c", f"import {n}"]) for n in ("tiercel", "duckdb")], runs + 1
    )
    report("start Python and import", ours, theirs, 1)


def race_c_interface(scale: float, runs: int, threads: int) -> None:
    suite = load_suite("tpch", scale)
    ours, direct = tiercel.connect(config={"threads": threads}), engines.Tiercel(None, threads)

    def query(sql: str) -> Any:
        return ours.execute(sql).to_arrow_table()

    for path, run in itertools.product(suite.tables, (query, direct.query)):
        run(f"CREATE TABLE {path.stem} AS FROM {engines.quoted(path)}")
    times = []
    for name, sql in suite.queries.items():
        if complaint := difference(query(sql), direct.query(sql), ordered=False):
            sys.exit(f"{name}: {complaint}")
        times.append(fastest([partial(query, sql), partial(direct.query, sql)], runs))
    print(f"{f'TPC-H at scale {scale:g}':<28}{'Python':>13}{'C':>13}")
    python, c = map(geometric_mean, zip(*times, strict=True))
    report("geometric mean", python, c, 1 / 1.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["duckdb", "tpch"])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if arguments.only != "tpch":
        race_duckdb(arguments.rows, arguments.runs, arguments.threads)
    if arguments.only != "duckdb":
        race_c_interface(arguments.scale, arguments.runs, arguments.threads)


if __name__ == "__main__":
    main()
