"""Python's functions as the engine calls them, a batch of rows at a time."""

from __future__ import annotations

import datetime
import inspect
import itertools
import types
import typing
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from ._errors import error

_TYPES: dict[object, str] = {
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "DOUBLE",
    str: "VARCHAR",
    bytes: "BLOB",
    Decimal: "DECIMAL(18,3)",
    UUID: "UUID",
    datetime.date: "DATE",
    datetime.time: "TIME",
    datetime.datetime: "TIMESTAMP",
    datetime.timedelta: "INTERVAL",
}


def sql_type(annotation: object) -> str:
    """Of a type's name in SQL, or of a Python type."""
    if isinstance(annotation, str):
        return annotation
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType) and len(parts) == 2 and type(None) in parts:
        return sql_type(parts[parts[0] is type(None)])
    if origin is list:
        return f"{sql_type(parts[0])}[]"
    if origin is dict:
        return f"MAP({sql_type(parts[0])}, {sql_type(parts[1])})"
    if annotation not in _TYPES:
        raise error("invalid_argument", f"SQL has no type for {annotation}\nhint: give parameters and return_type")
    return _TYPES[annotation]


def signature(function: Callable[..., object], parameters: Sequence[object] | None, result: object) -> list[str]:
    """The parameters' types, and then the result's. Annotations supply those that are not given."""
    if parameters is None or result is None:
        declared = inspect.signature(function, eval_str=True)
        if parameters is None:
            parameters = [parameter.annotation for parameter in declared.parameters.values()]
        result = declared.return_annotation if result is None else result
    return [sql_type(annotation) for annotation in (*parameters, result)]


def over_rows(function: Callable[..., object], errors_are_null: bool) -> Callable[..., object]:
    def or_null(*arguments: object) -> object:
        try:
            return function(*arguments)
        except Exception:
            return None

    return lambda rows: list(itertools.starmap(or_null if errors_are_null else function, rows))


def over_arrow(function: Callable[..., object]) -> Callable[..., object]:
    import pyarrow

    def copied(*capsules: object) -> Any:
        """The engine only lends its arrays, and the function may keep them."""
        lent = types.SimpleNamespace(__arrow_c_array__=lambda requested_schema=None: capsules)
        return pyarrow.record_batch(lent).copy_to(pyarrow.default_cpu_memory_manager())

    def call(schema: object, batch: object) -> object:
        values = function(*copied(schema, batch).columns)
        if isinstance(values, pyarrow.ChunkedArray):
            values = values.combine_chunks()
        return (values if isinstance(values, pyarrow.Array) else pyarrow.array(values)).__arrow_c_array__()

    return call
