"""Times Tiercel against DuckDB, taking turns, and checks that their answers agree.

"scaling" in place of a suite times the groupings and joins of "basics" on one thread against two (or --threads).
"file_memory" checks that reading and writing a file ten times larger takes no more memory.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from answers import difference
from file_memory import check_file_memory
from lane import Entrant, Lane
from suites import CACHE, Suite, load_suite, suite_names

ENDS_IN_ORDER_BY = re.compile(r"order\s+by[^()]*$", re.IGNORECASE)
LARGE_RESULT_ROWS = 10_000
# Added to both sides of a ratio between two engines, so that one query that takes no time cannot carry the mean.
FLOOR_MILLISECONDS = 1.0
OPENINGS = 9


def run_heat(name: str, suite: Suite, baseline: Lane, subject: Lane, runs: int, floor: float) -> float | None:
    """Prints a line, and returns the ratio of the fastest warm runs; None after an error or a wrong answer."""
    sql = suite.queries[name]
    try:
        their_first = baseline.milliseconds(sql)
        first = subject.milliseconds(sql)
        expected = baseline.last_result()
        large = expected.num_rows > LARGE_RESULT_ROWS
        turns = [(baseline.milliseconds(sql, large), subject.milliseconds(sql, large)) for _ in range(runs)]
        if check := suite.checks.get(name):
            for lane in (baseline, subject):
                lane.milliseconds(check)
            expected = baseline.last_result()
        problem = difference(subject.last_result(), expected, bool(ENDS_IN_ORDER_BY.search(sql)))
    except (RuntimeError, ValueError, OSError) as error:
        problem = str(error)
    if problem:
        print(f"{name:20} FAILED: {problem}", flush=True)
        return None
    theirs, ours = (min(times) for times in zip(*turns, strict=True))
    ratio: float = (theirs + floor) / (ours + floor)
    print(f"{name:20}{theirs:12.2f}{ours:12.2f}{ratio:9.2f}x{their_first:12.2f}{first:12.2f}", flush=True)
    return ratio


def race_opening(name: str, sql: str, baseline: Lane, subject: Lane) -> bool:
    """Prints the median time from a closed file to the answer."""
    turns = [(baseline.milliseconds_from_closed(sql), subject.milliseconds_from_closed(sql)) for _ in range(OPENINGS)]
    theirs, ours = (statistics.median(times) for times in zip(*turns, strict=True))
    problem = difference(subject.last_result(), baseline.last_result(), ordered=False)
    print(f"{f'open, {name}, ms':20}{theirs:12.2f}{ours:12.2f}{f' FAILED: {problem}' if problem else ''}")
    return not problem


def race(suite_name: str, only: str, entrants: tuple[Entrant, Entrant], options: argparse.Namespace) -> bool:
    suite = load_suite(suite_name, options.scale)
    names = [name for name in suite.queries if re.search(only, name)]
    floor = options.floor_ms if entrants[0].engine != entrants[1].engine else 0.0
    with (
        tempfile.TemporaryDirectory(dir=CACHE) as scratch,
        closing(Lane(entrants[0], suite.tables, Path(scratch))) as baseline,
        closing(Lane(entrants[1], suite.tables, Path(scratch))) as subject,
    ):
        print(f"\n{suite_name} at scale {options.scale:g}")
        print(f"{'warm ms':20}{baseline.label:>12}{subject.label:>12}{'ratio':>10}{'first run of each':>24}")
        heats = [run_heat(name, suite, baseline, subject, options.runs, floor) for name in names]
        print(f"{'load, s':20}{baseline.load_seconds:12.2f}{subject.load_seconds:12.2f}")
        print(f"{'peak, MB':20}{baseline.peak_megabytes():12.0f}{subject.peak_megabytes():12.0f}")
        openings = []
        if all(entrant.on_file for entrant in entrants):
            print(f"{'file, MB':20}{baseline.file_megabytes():12.0f}{subject.file_megabytes():12.0f}")
            openings = [race_opening(name, sql, baseline, subject) for name, sql in suite.openings.items()]
    ratios = [ratio for ratio in heats if ratio is not None]
    speed = f"; geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x" if ratios else ""
    print(f"{len(ratios)} of {len(heats)} answers agree{speed}")
    return 0 < len(ratios) == len(heats) and all(openings)


def parse_options() -> argparse.Namespace:
    known = [*suite_names(), "scaling", "file_memory"]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", default=["tpch", "basics"], help=f"any of {', '.join(known)}")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--only", default="", help="a regular expression for the names of queries")
    parser.add_argument("--threads", type=int, help="by default, one for each processor")
    parser.add_argument("--runs", type=int, default=3, help="warm runs after the first; the fastest counts")
    parser.add_argument("--floor-ms", type=float, default=FLOOR_MILLISECONDS, help="added to both engines' times")
    parser.add_argument("--file", action="store_true", help="keep Tiercel's tables in a file too, and time opening it")
    parser.add_argument("--parquet", action="store_true", help="query the Parquet files in place of loaded tables")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(known):
        parser.error(f"there is no suite {min(unknown)}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    threads, scaled = options.threads or len(os.sched_getaffinity(0)), options.threads or 2
    # DuckDB compresses its tables, as Tiercel always does, only in a file.
    engines = (
        Entrant("DuckDB", "duckdb", threads, on_file=True, in_place=options.parquet),
        Entrant("Tiercel", "tiercel", threads, options.file, options.parquet),
    )
    thread_counts = Entrant("1 thread", "tiercel", 1), Entrant(f"{scaled} threads", "tiercel", scaled)
    others = {
        "scaling": lambda: race("basics", options.only or "^(group|join)_", thread_counts, options),
        "file_memory": lambda: check_file_memory(engines[1], options.scale),
    }
    verdicts = [
        others[name]() if name in others else race(name, options.only, engines, options) for name in options.suites
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
