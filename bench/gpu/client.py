"""Tiercel through its C interface, with nothing but Python's standard library."""

from __future__ import annotations

import ctypes
import time
from ctypes import byref, c_void_p
from pathlib import Path

Row = tuple[str | float | None, ...]

RELEASE = ctypes.CFUNCTYPE(None, c_void_p)


class ArrowArray(ctypes.Structure):
    _fields_ = (("unused", ctypes.c_int64 * 8), ("release", RELEASE), ("private_data", c_void_p))


class ArrowArrayStream(ctypes.Structure):
    _fields_ = (
        ("get_schema", c_void_p),
        ("get_next", ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, c_void_p)),
        ("get_last_error", ctypes.CFUNCTYPE(ctypes.c_char_p, c_void_p)),
        ("release", RELEASE),
        ("private_data", c_void_p),
    )


class QueryError(Exception):
    pass


class Database:
    def __init__(self, library: Path) -> None:
        self._library = ctypes.CDLL(str(library))
        self._library.tiercel_error_message.restype = ctypes.c_char_p
        self._library.tiercel_column_type_name.restype = ctypes.c_char_p
        self._library.tiercel_is_null.restype = ctypes.c_bool
        self._database, self._connection = c_void_p(), c_void_p()
        self._call("open", b":memory:", byref(self._database))
        self._call("connect", self._database, byref(self._connection))

    def _call(self, name: str, *arguments: object) -> None:
        function = getattr(self._library, f"tiercel_{name}")
        function.restype = c_void_p
        if error := c_void_p(function(*arguments)):
            message = self._library.tiercel_error_message(error).decode()
            self._library.tiercel_error_free(error)
            raise QueryError(message)

    def milliseconds(self, sql: str) -> float:
        """Runs a statement, and fetches all of its result as Arrow."""
        stream, array = ArrowArrayStream(), ArrowArray()
        start = time.perf_counter()
        self._call("query_arrow", self._connection, sql.encode(), byref(stream))
        try:
            while (status := stream.get_next(byref(stream), byref(array))) == 0 and array.release:
                array.release(byref(array))
            if status != 0:
                raise QueryError(stream.get_last_error(byref(stream)).decode())
        finally:
            stream.release(byref(stream))
        return (time.perf_counter() - start) * 1000

    def rows(self, sql: str) -> list[Row]:
        """Floating-point values are numbers, and all others text."""
        result, has_row = c_void_p(), ctypes.c_bool()
        self._call("query", self._connection, sql.encode(), byref(result))
        try:
            columns = [ctypes.c_size_t(column) for column in range(self._library.tiercel_column_count(result))]
            rows: list[Row] = []
            while True:
                self._call("next_row", result, byref(has_row))
                if not has_row:
                    return rows
                rows.append(tuple(self._value(result, column) for column in columns))
        finally:
            self._library.tiercel_result_free(result)

    def _value(self, result: c_void_p, column: ctypes.c_size_t) -> str | float | None:
        if self._library.tiercel_is_null(result, column):
            return None
        text, size = c_void_p(), ctypes.c_size_t()
        self._call("get_text", result, column, byref(text), byref(size))
        value = ctypes.string_at(text, size.value).decode()
        return float(value) if self._library.tiercel_column_type_name(result, column) == b"DOUBLE" else value

    def close(self) -> None:
        self._library.tiercel_disconnect(self._connection)
        self._library.tiercel_close(self._database)
