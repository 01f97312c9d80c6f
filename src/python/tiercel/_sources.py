"""Other libraries' tables, as the engine scans them: in place, and only the columns that a query reads."""

from __future__ import annotations

import contextlib
import weakref
from typing import Any

from . import _native
from ._errors import error
from ._values import is_a

_SAMPLE_ROWS = 1000


class Source:
    """Anything with __arrow_c_stream__, which is called for each scan."""

    def __init__(self, data: Any, estimated_rows: int = 0) -> None:
        self._data = data
        self.estimated_rows = estimated_rows

    def schema(self) -> object:
        return _native.schema_of_stream(self._data.__arrow_c_stream__())

    def scan(self, columns: list[int]) -> object:
        """A stream with these columns, or with all."""
        return self._data.__arrow_c_stream__()

    def whole(self) -> object:
        return self.scan(list(range(_native.column_count(self.schema()))))


class _Stream(Source):
    """A reader, which would be empty for a second scan."""

    def __init__(self, reader: Any) -> None:
        super().__init__(reader.__arrow_c_stream__())
        self._unread = [self._data]

    def schema(self) -> object:
        self._check_unread()
        return _native.schema_of_stream(self._data)

    def scan(self, columns: list[int]) -> object:
        self._check_unread()
        return self._unread.pop()

    def _check_unread(self) -> None:
        if not self._unread:
            raise ValueError("a stream of record batches can be read only once; make a table of it")


# One for each reader, so that two uses of it cannot each get some of its rows.
_streams: weakref.WeakKeyDictionary[object, _Stream] = weakref.WeakKeyDictionary()


class _Unknown(Source):
    """Asking for a schema must not use up a stream, in case the object has only one."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self._opened: list[object] = []

    def schema(self) -> object:
        if not self._opened:
            self._opened.append(self._data.__arrow_c_stream__())
        return _native.schema_of_stream(self._opened[0])

    def scan(self, columns: list[int]) -> object:
        return self._opened.pop() if self._opened else super().scan(columns)


class _ArrowDataset(Source):
    def schema(self) -> object:
        return self._data.schema.__arrow_c_schema__()

    def scan(self, columns: list[int]) -> object:
        names = self._data.schema.names
        return self._data.scanner(columns=[names[column] for column in columns]).to_reader().__arrow_c_stream__()


class _PolarsFrame(Source):
    def schema(self) -> object:
        return _native.schema_of_stream(self._collected(self._data.clear()))

    def scan(self, columns: list[int]) -> object:
        import polars

        if isinstance(self._data, polars.LazyFrame):
            return self._collected(self._data.select(polars.nth(columns)))
        return self._collected(polars.DataFrame([self._data.to_series(column) for column in columns]))

    @staticmethod
    def _collected(frame: Any) -> object:
        return (frame.collect() if is_a(frame, "polars", "LazyFrame") else frame).__arrow_c_stream__()


class _PandasFrame(Source):
    """The index is no column, and NaN is NULL."""

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.copy(deep=False), len(frame))
        self._fields: list[Any] = []
        self._converted: dict[int, Any] = {}  # Columns of Python objects, which Arrow cannot read in place.

    def schema(self) -> object:
        import pyarrow

        if not self._fields:
            columns = enumerate(self._data.dtypes.items())
            self._fields = [(str(name), self._type_of(column, dtype)) for column, (name, dtype) in columns]
        return pyarrow.schema(self._fields).__arrow_c_schema__()

    def scan(self, columns: list[int]) -> object:
        import pyarrow

        schema = pyarrow.schema([self._fields[column] for column in columns])
        return pyarrow.Table.from_arrays(
            [self._array(column) for column in columns], schema=schema
        ).__arrow_c_stream__()

    def _type_of(self, column: int, dtype: Any) -> Any:
        import pyarrow

        if dtype.kind in "iufb" and is_a(dtype, "numpy", "dtype"):
            return pyarrow.from_numpy_dtype(dtype)
        values = self._data.iloc[:, column]
        if dtype != "object":
            return pyarrow.array(values.iloc[:1], from_pandas=True).type
        # Text is the usual case, and is converted only if a query reads it.
        if any(isinstance(value, str) for value in values.iloc[:: len(values) // _SAMPLE_ROWS + 1]):
            return pyarrow.large_string()
        with contextlib.suppress(pyarrow.ArrowException, OverflowError):
            return self._converted.setdefault(column, pyarrow.array(values, from_pandas=True)).type
        return pyarrow.large_string()

    def _array(self, column: int) -> Any:
        import pyarrow

        if column in self._converted:
            return self._converted[column]
        values, arrow_type = self._data.iloc[:, column], self._fields[column][1]
        if values.dtype != "object":
            # Looking for NaN is quicker than marking where it is not.
            has_nan = values.dtype.kind != "f" or not is_a(values.dtype, "numpy", "dtype") or _has_nan(values)
            return pyarrow.array(values if has_nan else values.to_numpy(), from_pandas=has_nan)
        try:
            array = pyarrow.array(values, arrow_type, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError):
            array = pyarrow.array(values.map(str, na_action="ignore"), arrow_type, from_pandas=True)
        return self._converted.setdefault(column, array)


def _has_nan(values: Any) -> bool:
    least = values.to_numpy().min(initial=0)
    return bool(least != least)


def is_table(data: object) -> bool:
    is_lazy = is_a(data, "polars", "LazyFrame") or is_a(data, "pyarrow.dataset", "Dataset")
    return is_lazy or hasattr(type(data), "__arrow_c_stream__")


def source_of(data: Any) -> Source | None:
    if not is_table(data):
        return None
    if is_a(data, "pandas", "DataFrame"):
        return _PandasFrame(data)
    if is_a(data, "polars", "DataFrame"):
        return _PolarsFrame(data.clone(), len(data))
    if is_a(data, "polars", "LazyFrame"):
        return _PolarsFrame(data)
    if is_a(data, "pyarrow", "Table") or is_a(data, "pyarrow", "RecordBatch"):
        return Source(data, len(data))
    if is_a(data, "pyarrow.dataset", "Dataset"):
        return _ArrowDataset(data)
    if not hasattr(data, "read_next_batch") and not hasattr(data, "__next__"):
        return _Unknown(data)
    try:
        return _streams.get(data) or _streams.setdefault(data, _Stream(data))
    except TypeError:  # It takes no weak reference.
        return _Stream(data)


def required_source(data: object) -> Source:
    if source := source_of(data):
        return source
    raise error("invalid_argument", f"a {type(data).__name__} is no data frame, and has no __arrow_c_stream__")
