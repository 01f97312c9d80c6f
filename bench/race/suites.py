"""A suite's tables, generated once into a cache, and its queries.

A suite is a file in bench/suites, cut into sections by comment lines. {SCALE} is the scale factor.
    -- base: tpch      TPC-H's tables and queries, unless the file has its own; its tables may select from them
    -- table: NAME     a SELECT that makes a table, which DuckDB runs and each engine then loads from Parquet
    -- file: NAME      a COPY from those tables into the folder {DATA}, which DuckDB runs once
    -- query: NAME     a statement to time; it may read from {DATA}, and write to {OUT}, a folder for each engine
    -- check: NAME     a query whose answer is compared in place of that of the statement with this name
    -- opening: NAME   a small query, timed together with opening the database file
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from engines import fill_in_folder, quoted

HERE = Path(__file__).resolve().parent
SUITES = HERE.parent / "suites"
CACHE = Path(os.environ.get("TIERCEL_CACHE", Path.home() / ".cache/tiercel"))
SECTION = re.compile(r"^-- (base|table|file|query|check|opening): (.*)$", re.MULTILINE)

# Random numbers that are the same on every run: in [0, 1), in [0, n), and a sparse 63-bit id.
MACROS = """
CREATE MACRO unit(i, salt) AS (hash(hash(i::BIGINT) >> 3, salt) >> 11) / 9007199254740992.0::DOUBLE;
CREATE MACRO pick(i, salt, n) AS floor(unit(i, salt) * n)::BIGINT;
CREATE MACRO scatter(i) AS (hash(i::BIGINT) >> 1)::BIGINT;
"""


@dataclass(frozen=True)
class Suite:
    tables: list[Path]  # Parquet files, each named for its table.
    queries: dict[str, str]
    openings: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)


def suite_names() -> list[str]:
    return sorted(path.stem for path in SUITES.glob("*.sql"))


def load_suite(name: str, scale: float) -> Suite:
    text = (SUITES / f"{name}.sql").read_text().replace("{SCALE}", str(scale))
    base = _tpch(scale) if _sections(text, "base") else Suite([], {})
    tables = base.tables
    if definitions := _sections(text, "table"):
        version = hashlib.sha256(f"{MACROS}{definitions}".encode()).hexdigest()[:8]
        folder = _cached(f"{name}-{scale:g}-{version}", lambda folder: _make_tables(definitions, base, folder))
        tables = sorted(folder.glob("*.parquet"))
    if files := _sections(text, "file"):
        version = hashlib.sha256(f"{tables}{files}".encode()).hexdigest()[:8]
        folder = _cached(f"{name}-{scale:g}-{version}", lambda folder: _make_files(files, tables, folder))
        text = fill_in_folder(text, "{DATA}", folder)
    return Suite(tables, _sections(text, "query") or base.queries, _sections(text, "opening"), _sections(text, "check"))


def _sections(text: str, kind: str) -> dict[str, str]:
    parts = SECTION.split(text)[1:]
    return {parts[i + 1]: parts[i + 2].strip().rstrip(";") for i in range(0, len(parts), 3) if parts[i] == kind}


def _cached(name: str, fill: Callable[[Path], object]) -> Path:
    """The folder appears only once it is complete."""
    folder = CACHE / "data" / name
    if not folder.exists():
        print(f"generating {folder}", flush=True)
        partial = folder.with_name(f"{name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        fill(partial)
        partial.rename(folder)
    return folder


def _tpch(scale: float) -> Suite:
    generator = [str(CACHE / "tpch-generator/bin/python"), str(HERE / "generate_tpch.py"), str(scale)]
    folder = _cached(f"tpch-{scale:g}", lambda folder: subprocess.run([*generator, folder], check=True))
    return Suite(sorted(folder.glob("*.parquet")), _sections((folder / "queries.sql").read_text(), "query"))


def _run_in_duckdb(statements: list[str], tables: list[Path]) -> None:
    with duckdb.connect() as database:
        database.execute(f"SET enable_progress_bar = false; {MACROS}")
        for path in tables:
            database.execute(f"CREATE VIEW {path.stem} AS FROM {quoted(path)}")
        for sql in statements:
            database.execute(sql)


def _make_tables(definitions: dict[str, str], base: Suite, folder: Path) -> None:
    copies = [f"COPY ({select}) TO {quoted(folder / f'{name}.parquet')}" for name, select in definitions.items()]
    _run_in_duckdb(copies, base.tables)


def _make_files(copies: dict[str, str], tables: list[Path], folder: Path) -> None:
    _run_in_duckdb([fill_in_folder(sql, "{DATA}", folder) for sql in copies.values()], tables)
