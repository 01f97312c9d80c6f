"""Results as NumPy arrays, and as pandas, Polars and pyarrow tables. Each library is imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._native import Table

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

# By the first letters of Arrow's format.
_DTYPES = {
    **dict(zip("bcsilCSILfg", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"], strict=True)),
    **{"d": "f8", "tdD": "M8[us]", "tin": "m8[us]", "tss": "M8[s]", "tsm": "M8[ms]", "tsu": "M8[us]", "tsn": "M8[ns]"},
}


class Stream:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def to_reader(stream: Stream | Table) -> pyarrow.RecordBatchReader:
    import pyarrow

    return pyarrow.RecordBatchReader.from_stream(stream)


def to_polars(table: Table) -> polars.DataFrame:
    import polars

    table = table.renamed(unique_names(table.names))
    if "INTERVAL" not in table.types:
        return polars.DataFrame(table)
    import pyarrow

    # Polars refuses Arrow's intervals, so they become durations.
    arrow = to_reader(table).read_all()
    for column, name in enumerate(table.names):
        if table.types[column] == "INTERVAL":
            arrow = arrow.set_column(column, name, pyarrow.array(_values(table, column), mask=_nulls(table, column)))
    return polars.DataFrame(arrow)


def to_numpy(table: Table) -> dict[str, Any]:
    import numpy

    arrays = {}
    for column, name in enumerate(unique_names(table.names)):
        values = _objects(table, column) if _is_enum(table, column) else _values(table, column)
        arrays[name] = numpy.ma.MaskedArray(values, _nulls(table, column)) if table.has_nulls(column) else values
    return arrays


def to_pandas(table: Table) -> pandas.DataFrame:
    import pandas

    names = unique_names(table.names)
    texts = [column for column, name in enumerate(table.types) if name in ("VARCHAR", "JSON")]
    in_arrow = _text_arrays(table, texts) if texts else {}
    arrays = [in_arrow[column] if column in in_arrow else _pandas_array(table, column) for column in range(len(names))]
    return pandas.DataFrame(dict(zip(names, arrays, strict=True)), copy=False)


def unique_names(names: list[str]) -> list[str]:
    """A name that repeats gets a suffix that no other column has: a, a_1."""
    taken = {name.lower() for name in names}
    suffixes: dict[str, int] = {}
    unique = []
    for name in names:
        key, new = name.lower(), name
        while key in suffixes and new.lower() in taken:
            suffixes[key] += 1
            new = f"{name}_{suffixes[key]}"
        suffixes.setdefault(key, 0)
        taken.add(new.lower())
        unique.append(new)
    return unique


def _text_arrays(table: Table, columns: list[int]) -> dict[int, Any]:
    """Where pandas keeps text in Arrow, no str is made."""
    import pandas

    dtype = pandas.api.types.pandas_dtype("str")
    if getattr(dtype, "storage", None) != "pyarrow":
        return {}
    arrow = to_reader(table).read_all()
    return {column: pandas.array(arrow.column(column), dtype=dtype) for column in columns}


def _pandas_array(table: Table, column: int) -> Any:
    import pandas

    values = _values(table, column)
    kind = values.dtype.kind
    nulls = _nulls(table, column) if kind != "O" and table.has_nulls(column) else None
    if _is_enum(table, column):
        codes = values.astype("i4")
        if nulls is not None:
            codes[nulls] = -1
        return pandas.Categorical.from_codes(codes, table.labels(column), ordered=True)
    if nulls is not None:
        if kind in "iub":
            return (pandas.arrays.BooleanArray if kind == "b" else pandas.arrays.IntegerArray)(values, nulls)
        values[nulls] = "nan" if kind == "f" else "NaT"
    if table.format(column).endswith("UTC"):
        return pandas.array(values, copy=False).tz_localize("UTC")
    return values


def _is_enum(table: Table, column: int) -> bool:
    return table.format(column) in ("C", "S", "I") and table.types[column] not in ("UTINYINT", "USMALLINT", "UINTEGER")


def _values(table: Table, column: int) -> Any:
    import numpy

    dtype = _DTYPES.get(table.format(column).partition(":")[0])
    if dtype is None:
        return _objects(table, column)
    values = numpy.empty(table.row_count, dtype)
    table.copy_values(column, values.view("u1"))
    return values


def _objects(table: Table, column: int) -> Any:
    import numpy

    return numpy.fromiter(table.values(column), object, table.row_count)


def _nulls(table: Table, column: int) -> Any:
    import numpy

    nulls = numpy.empty(table.row_count, "?")
    table.copy_nulls(column, nulls)
    return nulls
