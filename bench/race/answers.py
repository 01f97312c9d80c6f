"""Whether two results are the same: exactly, apart from floating-point rounding."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

RELATIVE_TOLERANCE = 1e-9


def difference(actual: pa.Table, expected: pa.Table, ordered: bool) -> str | None:
    """The first difference, in words."""
    if actual.shape != expected.shape:
        return f"{actual.shape} rows and columns, not {expected.shape}"
    if actual.schema.types != expected.schema.types:
        return f"the types are {actual.schema.types}, not {expected.schema.types}"
    if not ordered:
        actual, expected = _sorted(actual), _sorted(expected)
    for name, ours, theirs in zip(expected.column_names, actual.columns, expected.columns, strict=True):
        if (row := pc.index(_same(ours, theirs), False).as_py()) >= 0:
            return f"{name} in row {row} is {ours[row]}, not {theirs[row]}"
    return None


def _sorted(table: pa.Table) -> pa.Table:
    """Exact columns lead the key, so that rounding cannot reorder rows that they tell apart."""
    table = table.rename_columns([str(position) for position in range(table.num_columns)])
    fields = sorted(table.schema, key=lambda field: pa.types.is_floating(field.type))
    return table.sort_by([(field.name, "ascending") for field in fields])


def _same(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> pa.ChunkedArray:
    same = pc.equal(ours, theirs)
    if pa.types.is_floating(theirs.type):
        distance = pc.abs(pc.subtract(ours, theirs))
        near = pc.less(distance, pc.multiply(pc.abs(theirs), RELATIVE_TOLERANCE))
        same = pc.or_(pc.or_(same, near), pc.and_(pc.is_nan(ours), pc.is_nan(theirs)))
    return pc.coalesce(same, pc.and_(ours.is_null(), theirs.is_null()))
