"""One engine in a process of its own, so that its peak memory is its own."""

from __future__ import annotations

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from engines import DuckDB, Engine, Tiercel, fill_in_folder, quoted


@dataclass(frozen=True)
class Entrant:
    label: str
    engine: str  # "duckdb" or "tiercel"
    threads: int
    on_file: bool = False  # Its tables are queried from a database file that has been closed and opened again.
    in_place: bool = False  # Its tables are views of the Parquet files.

    def open(self, scratch: Path) -> Engine:
        kind = DuckDB if self.engine == "duckdb" else Tiercel
        return kind(scratch / f"race.{self.engine}" if self.on_file else None, self.threads)


class _Worker:
    """The state of a lane's process."""

    engine: Engine
    result: pa.Table = None

    @classmethod
    def load(cls, entrant: Entrant, tables: list[Path], scratch: Path) -> float:
        start = time.perf_counter()
        cls.engine = entrant.open(scratch)
        kind = "VIEW" if entrant.in_place else "TABLE"
        for path in tables:
            cls.engine.query(f"CREATE {kind} {path.stem} AS FROM read_parquet({quoted(path)})")
        if entrant.on_file:
            cls.engine.query("CHECKPOINT")
            cls.engine.close()
            cls.engine = entrant.open(scratch)
        return time.perf_counter() - start

    @classmethod
    def reopen_and_run(cls, entrant: Entrant, scratch: Path, sql: str) -> float:
        cls.result = None
        cls.engine.close()
        start = time.perf_counter()
        cls.engine = entrant.open(scratch)
        cls.result = cls.engine.query(sql)
        return (time.perf_counter() - start) * 1000

    @classmethod
    def run(cls, sql: str, large_result: bool) -> float:
        cls.result = None  # Freeing the last result is not this run's cost.
        start = time.perf_counter()
        cls.result = cls.engine.query(sql, large_result)
        return (time.perf_counter() - start) * 1000

    @classmethod
    def last_result(cls) -> pa.Table:
        return cls.result

    @staticmethod
    def peak_megabytes() -> float:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


class Lane:
    def __init__(self, entrant: Entrant, tables: list[Path], scratch: Path) -> None:
        self.label, self._entrant, self._scratch = entrant.label, entrant, scratch
        self._output = Path(tempfile.mkdtemp(dir=scratch))
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self.load_seconds = self._process.submit(_Worker.load, entrant, tables, scratch).result()

    def milliseconds(self, sql: str, large_result: bool = False) -> float:
        return self._process.submit(_Worker.run, fill_in_folder(sql, "{OUT}", self._output), large_result).result()

    def milliseconds_from_closed(self, sql: str) -> float:
        return self._process.submit(_Worker.reopen_and_run, self._entrant, self._scratch, sql).result()

    def file_megabytes(self) -> float:
        """Of the database and its log."""
        return sum(path.stat().st_size for path in self._scratch.glob(f"race.{self._entrant.engine}*")) / 1e6

    def last_result(self) -> pa.Table:
        return self._process.submit(_Worker.last_result).result()

    def peak_megabytes(self) -> float:
        return self._process.submit(_Worker.peak_megabytes).result()

    def close(self) -> None:
        self._process.shutdown()
