"""The ways to take rows, which connections and relations share."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _frames
from ._errors import error
from ._native import Result

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Row = tuple[Any, ...]
Description = list[tuple[str, str, None, None, None, None, None]]

_ALL = -1
_VECTOR_ROWS = 2048


def describe(names: list[str], types: list[str]) -> Description:
    return [(name, code, None, None, None, None, None) for name, code in zip(names, types, strict=True)]


def _checked(count: int) -> int:
    if count < 0:
        raise error("invalid_argument", f"{count} rows cannot be fetched")
    return min(count, sys.maxsize)


class Fetching:
    arraysize = 1
    """How many rows fetchmany() takes by default."""

    def _rows_in_turn(self) -> Result:
        """The result that goes on where the last fetch ended."""
        raise NotImplementedError

    def _all_rows(self) -> Result:
        raise NotImplementedError

    def fetchone(self) -> Row | None:
        rows = self._rows_in_turn().rows(1)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._rows_in_turn().rows(_checked(self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        return self._all_rows().rows(_ALL)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def fetchnumpy(self) -> dict[str, Any]:
        """An array for each column, which is masked if it has NULLs."""
        return _frames.to_numpy(self._all_rows().table(_ALL))

    def df(self) -> pandas.DataFrame:
        return _frames.to_pandas(self._all_rows().table(_ALL))

    def fetch_df_chunk(self, vectors_per_chunk: int = 1) -> pandas.DataFrame:
        """The next rows, 2,048 for each vector."""
        return _frames.to_pandas(self._rows_in_turn().table(_checked(vectors_per_chunk * _VECTOR_ROWS)))

    def pl(self) -> polars.DataFrame:
        return _frames.to_polars(self._all_rows().table(_ALL))

    def to_arrow_table(self) -> pyarrow.Table:
        return _frames.to_reader(self._all_rows().table(_ALL)).read_all()

    def to_arrow_reader(self, batch_size: int = 1_000_000) -> pyarrow.RecordBatchReader:
        """Computes batches, of at most that many rows, as they are read."""
        return _frames.to_reader(_frames.Stream(self._all_rows().stream(_checked(batch_size))))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._all_rows().stream(sys.maxsize)

    fetchdf = fetch_df = to_df = df
    fetch_arrow_table = to_arrow_table
    arrow = fetch_record_batch = fetch_arrow_reader = to_arrow_reader
