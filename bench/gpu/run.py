"""Tests and times the GPU backend, from a folder that pack.sh has filled. It needs no network.

Each part is a process of its own with a share of the time, so a hang or a crash costs only that part.
"""

from __future__ import annotations

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from client import Database, QueryError, Row

HERE = Path(__file__).resolve().parent
# The parts in order, and their shares of the time. What one leaves goes to those after it.
PARTS = {"machine": 1, "tests": 6, "sql": 12, "queries": 30, "runtime": 3, "sanitizer": 8}
SANITIZED_TESTS = ("tests/sql/gpu",)
RELATIVE_TOLERANCE = 1e-9

PROSE = (
    "slow barges wait beside the northern quay while careful clerks count special crates of tin and salt. a late wind "
    "turns every flag, and drivers argue about tolls. some accounts settle early; others drift for months among "
    "pending parcels, damp ledgers and polite requests. nobody signs before noon. final pallets leave by rail, quickly "
    "or not, under grey skies that promise nothing but even more regular rain over the empty yards. at dusk a porter "
    "locks the gates, stacks the idle pallets, and walks home along the dark canal."
)
SHADES = "amber ash azure beige black blue brick bronze brown cedar clay copper coral cream cyan gold green grey"
SHADES += " indigo ivory jade khaki lemon lilac lime maroon mauve mint moss navy ochre olive orange peach pearl pink"
SHADES += " plum purple red rose ruby rust sage sand sepia silver sky slate smoke snow steel straw tan teal umber"
SHADES += " violet wheat white wine yellow acorn apple bark berry bone cherry cocoa coffee denim dusk ebony fern flame"
SHADES += " flax frost ginger hazel honey ink iris lava linen maple melon oak onyx opal pine poppy quartz rain topaz"


def fill_in(name: str, scale: float) -> list[str]:
    """The statements of a file."""
    counts = {"suppliers": 10_000, "customers": 150_000, "parts": 200_000, "orders": 1_500_000, "clerks": 1_000}
    template = (HERE / name).read_text()
    text = template.format(
        prose=f"'{PROSE}'",
        colours="'" + "".join(shade.ljust(10) for shade in SHADES.split()) + "'",
        **{table: max(4, round(count * scale)) for table, count in counts.items()},
    )
    return [statement.strip() for statement in re.sub(r"(?m)^--.*$", "", text).split(";\n") if statement.strip()]


def same_rows(ours: list[Row], theirs: list[Row]) -> bool:
    def same(a: object, b: object) -> bool:
        if isinstance(a, float) and isinstance(b, float):
            return math.isclose(a, b, rel_tol=RELATIVE_TOLERANCE)
        return a == b

    return len(ours) == len(theirs) and all(all(map(same, a, b)) for a, b in zip(ours, theirs, strict=True))


def race_query(database: Database, number: int, sql: str, options: argparse.Namespace) -> tuple[list[float], str]:
    """The times of the table's columns, and what is wrong."""
    database.rows("SET gpu = 'off'")
    expected = database.rows(sql)
    times = [min(database.milliseconds(sql) for _ in range(min(options.runs, 2)))]
    for statement in ("SET gpu = 'force'", "SET gpu_memory_limit = '1B'", "RESET gpu_memory_limit"):
        database.rows(statement)  # The tiny limit evicts every column.
    times.append(database.milliseconds(sql))
    times.append(min(database.milliseconds(sql) for _ in range(options.runs)))
    plan = "\n".join(str(row[-1]) for row in database.rows(f"EXPLAIN ANALYZE {sql}"))
    with (options.output / "plans.txt").open("a") as plans:
        plans.write(f"-- {number}\n{plan}\n")
    if not same_rows(database.rows(sql), expected):
        return times, "WRONG ANSWER"
    return times, "" if "Device: GPU" in plan else "NOT ON THE GPU"


def race(options: argparse.Namespace) -> bool:
    database = Database(HERE / "bin/libtiercel.so")
    database.rows("SET gpu = 'off'")
    for statement in fill_in("tables.sql", options.scale):
        print(f"made {statement.split()[2]} in {database.milliseconds(statement) / 1000:.1f} s", flush=True)
    print(f"scale {options.scale:g} on", *database.rows("FROM gpu_devices()"))
    print("Milliseconds. Cold includes compiling and uploading; the others are the fastest of their runs.")
    print(f"{'query':<6}{'CPU':>10}{'GPU cold':>10}{'GPU hot':>10}")
    totals, passed = [0.0] * 3, True
    for number, sql in enumerate(fill_in("queries.sql", options.scale), 1):
        if options.only and number not in options.only:
            continue
        try:
            times, problem = race_query(database, number, sql, options)
        except QueryError as error:
            times, problem = [math.nan] * 3, str(error)
        print(f"{number:<6}{''.join(f'{value:>10.2f}' for value in times)}  {problem}", flush=True)
        totals = [total + value for total, value in zip(totals, times, strict=True)]
        passed = passed and not problem
    print(f"{'all':<6}{''.join(f'{total:>10.2f}' for total in totals)}")
    database.close()
    return passed


def command_for(part: str) -> list[str]:
    sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    describe = "cat commit.txt; date -u; nvidia-smi -L; nvidia-smi | grep Version; nproc; lscpu | grep 'Model name'"
    return {
        "machine": ["sh", "-c", f"{describe}; free -g | head -2; bin/tiercel -csv -c 'FROM gpu_devices()'"],
        "tests": ["bin/gpu_test", "--gtest_brief=1"],
        "sql": ["sh", "-c", "find tests/sql -name '*.test' | sort | xargs -n 12 -P 12 bin/sql_runner --gpu"],
        "queries": [sys.executable, "run.py", *sys.argv[1:], "--race"],
        "runtime": ["bin/gpu_runtime_bench"],
        "sanitizer": [
            *("env", "TIERCEL_GPU_EXACT_ALLOCATIONS=1", sanitizer, "--error-exitcode=1", "--print-limit=5"),
            *("bin/sql_runner", "--gpu", *SANITIZED_TESTS),
        ],
    }[part]


def run_part(part: str, seconds: float, environment: dict[str, str], output: Path) -> bool:
    """Keeps all that it prints in a file, and shows the end."""
    start, log = time.monotonic(), output / f"{part}.txt"
    with log.open("w") as file:
        command = ["timeout", "--kill-after=2", f"{max(seconds, 1):.0f}", *command_for(part)]
        status = subprocess.run(command, cwd=HERE, env=environment, stdout=file, stderr=file, check=False).returncode
    verdict = "passed" if status == 0 else "RAN OUT OF TIME" if status == 124 else f"FAILED with status {status}"
    print(f"== {part}: {verdict} after {time.monotonic() - start:.0f} s")
    print(*log.read_text(errors="replace").splitlines()[-40:], sep="\n", flush=True)
    return status == 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; all by default")
    parser.add_argument("--scale", type=float, default=100, help="100 takes about 60 GB of the host's memory")
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of the queries")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=570, help="for all parts together")
    parser.add_argument("--output", type=Path, default=Path("results"), help="the folder for logs and plans")
    parser.add_argument("--race", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {', '.join(unknown)}")
    options.output = HERE / options.output
    return options


def main() -> bool:
    options = parse_options()
    if options.race:
        return race(options)
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "plans.txt").unlink(missing_ok=True)
    parts = options.parts or list(PARTS)
    deadline, passed = time.monotonic() + options.seconds, True
    for position, part in enumerate(parts):
        seconds = (deadline - time.monotonic()) * PARTS[part] / sum(PARTS[later] for later in parts[position:])
        with tempfile.TemporaryDirectory() as kernels:
            environment = os.environ | {
                "LD_LIBRARY_PATH": ":".join(filter(None, (f"{HERE}/bin:{HERE}/lib", os.getenv("LD_LIBRARY_PATH")))),
                "TIERCEL_KERNEL_CACHE": kernels,
                "TIERCEL_TEST_HARDWARE": "1",
            }
            passed = run_part(part, seconds, environment, options.output) and passed
    return passed


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
