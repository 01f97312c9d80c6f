"""Tiercel through its C interface, and DuckDB through its Python package. Both return whole results as Arrow."""

from __future__ import annotations

import ctypes
import os
import warnings
from pathlib import Path
from typing import Protocol

import duckdb
import pyarrow as pa

LIBRARY = os.environ.get("TIERCEL_LIBRARY", str(Path(__file__).resolve().parents[2] / "build/release/libtiercel.so"))


class Engine(Protocol):
    def query(self, sql: str, large_result: bool = False) -> pa.Table: ...

    def close(self) -> None: ...


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def fill_in_folder(sql: str, placeholder: str, folder: Path) -> str:
    """The placeholder stands inside a string."""
    return sql.replace(placeholder, quoted(folder)[1:-1])


class Tiercel:
    def __init__(self, path: Path | None, threads: int) -> None:
        self._library = ctypes.CDLL(LIBRARY)
        self._library.tiercel_error_message.restype = ctypes.c_char_p
        self._database, self._connection = ctypes.c_void_p(), ctypes.c_void_p()
        self._call("open", os.fsencode(path or ":memory:"), ctypes.byref(self._database))
        self._call("connect", self._database, ctypes.byref(self._connection))
        self.query(f"SET threads = {threads}")

    def _call(self, name: str, *arguments: object) -> None:
        function = getattr(self._library, f"tiercel_{name}")
        function.restype = ctypes.c_void_p
        if error := ctypes.c_void_p(function(*arguments)):
            message = self._library.tiercel_error_message(error).decode()
            self._library.tiercel_error_free(error)
            raise RuntimeError(message)

    def query(self, sql: str, large_result: bool = False) -> pa.Table:
        stream = (ctypes.c_void_p * 5)()  # An ArrowArrayStream: four callbacks and private_data.
        self._call("query_arrow", self._connection, sql.encode(), stream)
        return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()

    def close(self) -> None:
        self._library.tiercel_disconnect(self._connection)
        self._library.tiercel_close(self._database)


class DuckDB:
    def __init__(self, path: Path | None, threads: int) -> None:
        warnings.filterwarnings("ignore", "Arrow output on a DB-API result")
        config = {"threads": threads, "autoinstall_known_extensions": False}
        self._connection = duckdb.connect(path or ":memory:", config=config)
        self._connection.execute("SET enable_progress_bar = false")

    def query(self, sql: str, large_result: bool = False) -> pa.Table:
        # Whichever call is quicker for the case: execute() copies the rows once more, and sql() binds twice.
        run = self._connection.sql if large_result else self._connection.execute
        return run(sql).to_arrow_table()

    def close(self) -> None:
        self._connection.close()
