"""Bulk ingestion, and through it the import of every nested Arrow layout."""
# mypy: allow-untyped-decorators

from collections.abc import Iterator
from typing import Any

import adbc_driver_manager as adbc
import pyarrow as pa
import pytest

ROWS = pa.table({"id": [1, 2], "name": ["a", None]})


def status_of(cursor: Any, *arguments: Any, **options: Any) -> Any:
    with pytest.raises(adbc.Error) as caught:
        cursor.adbc_ingest(*arguments, **options)
    return caught.value.status_code


def count(cursor: Any, table: str) -> int:
    return int(cursor.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def test_modes(cursor: Any) -> None:
    assert status_of(cursor, "t", ROWS, mode="append") == adbc.AdbcStatusCode.NOT_FOUND
    assert cursor.adbc_ingest("t", ROWS, mode="create_append") == 2
    assert status_of(cursor, "t", ROWS, mode="create") == adbc.AdbcStatusCode.ALREADY_EXISTS
    assert cursor.adbc_ingest("T", ROWS, mode="create_append") == 2
    assert cursor.adbc_ingest("t", pa.record_batch({"name": ["z"], "id": [3]}), mode="append") == 1
    assert status_of(cursor, "t", pa.table({"other": [1]}), mode="append") == adbc.AdbcStatusCode.ALREADY_EXISTS
    assert cursor.execute("FROM t").fetchall() == [(1, "a"), (2, None), (1, "a"), (2, None), (3, "z")]
    assert cursor.adbc_ingest("t", ROWS.slice(0, 0), mode="replace") == 0
    assert cursor.execute("FROM t").fetch_arrow_table() == ROWS.slice(0, 0)


def test_targets(cursor: Any) -> None:
    cursor.adbc_ingest("t", ROWS, temporary=True)
    cursor.adbc_ingest("t", ROWS.slice(1))
    cursor.adbc_ingest("t", ROWS, mode="append", temporary=True)
    assert (count(cursor, "temp.main.t"), count(cursor, "memory.main.t")) == (4, 1)
    cursor.executescript("ATTACH ':memory:' AS other; CREATE SCHEMA other.s")
    cursor.adbc_ingest("t", ROWS, catalog_name="other", db_schema_name="s")
    assert count(cursor, "other.s.t") == 2
    assert status_of(cursor, "u", ROWS, db_schema_name="s", temporary=True) == adbc.AdbcStatusCode.INVALID_STATE


@pytest.mark.parametrize("name", ['a"; DROP TABLE kept; --', "a.b", "rows.csv", "adbc_ingest_rows", "select"])
def test_a_name_stays_a_name(connection: Any, cursor: Any, name: str) -> None:
    cursor.execute("CREATE TABLE kept (x INTEGER)")
    rows = pa.table({name: [1]})
    for mode in ("create", "append", "create_append", "replace"):
        assert cursor.adbc_ingest(name, rows, mode=mode) == 1
    assert connection.adbc_get_table_schema(name) == rows.schema
    assert count(cursor, "kept") == 0


def test_a_stream_that_fails_leaves_the_table_as_it_was(cursor: Any) -> None:
    def batches() -> Iterator[Any]:
        yield from ROWS.to_batches()
        raise ValueError("the source broke")

    cursor.adbc_ingest("t", ROWS)
    for mode in ("append", "replace"):
        with pytest.raises(adbc.Error, match="the source broke"):
            cursor.adbc_ingest("t", pa.RecordBatchReader.from_batches(ROWS.schema, batches()), mode=mode)
    assert count(cursor, "t") == 2


def test_a_long_stream_keeps_its_order(cursor: Any) -> None:
    rows = pa.table({"x": pa.array(range(400_000))})
    assert cursor.adbc_ingest("t", rows.to_reader(max_chunksize=999)) == rows.num_rows
    assert cursor.execute("FROM t").fetch_arrow_table() == rows


LISTS = [[1, None], None, [], [4, 5, 6]] * 700
WORDS = [["a", None, "a string that is not short"], None, ["a"], []] * 700
TAGS = pa.array([5, 7, 7, 5] * 700, pa.int8())
NESTED = {
    "list": pa.array(LISTS),
    "large list": pa.array(LISTS, pa.large_list(pa.int8())),
    "list view": pa.array(WORDS, pa.list_view(pa.string_view())),
    "overlapping views": pa.LargeListViewArray.from_arrays(
        [3, 0, 1, 2] * 9, [1, 4, 0, 2] * 9, pa.array([1, 2, None, 4])
    ),
    "scattered views": pa.ListViewArray.from_arrays([90_000, 5, 40_000] * 3, [2, 1, 3] * 3, pa.array(range(99_000))),
    "fixed-size list": pa.array([[1.5, None], None, [3, 4]] * 900, pa.list_(pa.float32(), 2)),
    "list of dictionary": pa.array(WORDS, pa.list_(pa.dictionary(pa.int8(), pa.string()))),
    "dictionary of lists": pa.DictionaryArray.from_arrays([3, None, 0, 1, 3] * 600, pa.array(LISTS[:4])),
    "runs of lists": pa.RunEndEncodedArray.from_arrays([5, 6, 2500, 3000], pa.array(LISTS[:4])),
    "list of lists": pa.array([[words, None] for words in WORDS]),
    "struct": pa.array([{"a": 1, "b": {"c": ["x"]}}, None, {"a": None, "b": None}] * 900),
    "map": pa.array([[("a", 1), ("b", None)], None, []] * 900, pa.map_(pa.string(), pa.int64())),
    "sparse union": pa.UnionArray.from_sparse(
        TAGS, [pa.array([1, 2, 3, None] * 700), pa.array(["a", "b", "c", "d"] * 700)], ["n", "s"], [5, 7]
    ),
    "dense union": pa.UnionArray.from_dense(
        TAGS,
        pa.array([row // 2 for row in range(2800)], pa.int32()),
        [pa.array(range(1400)), pa.array([[str(row)] for row in range(1400)])],
        ["n", "s"],
        [5, 7],
    ),
}


@pytest.mark.parametrize("layout", NESTED)
@pytest.mark.parametrize("offset", [0, 3])
def test_nested_arrays(cursor: Any, layout: str, offset: int) -> None:
    array = NESTED[layout].slice(offset)
    cursor.adbc_ingest("t", pa.table({"x": array}))
    assert cursor.execute("FROM t").fetch_arrow_table()["x"].to_pylist() == array.to_pylist()
    some = pa.table({"x": array.slice(1, 4)})
    cursor.execute("DELETE FROM t")
    cursor.executemany("INSERT INTO t VALUES (?)", some)
    assert cursor.execute("FROM t").fetch_arrow_table()["x"].to_pylist() == some["x"].to_pylist()


def test_short_string_views_are_checked(cursor: Any) -> None:
    def views(*inline: bytes) -> Any:
        cells = b"".join(len(text).to_bytes(4, "little") + text.ljust(12, b"!") for text in inline)
        return pa.table({"x": pa.Array.from_buffers(pa.string_view(), len(inline), [None, pa.py_buffer(cells)])})

    cursor.adbc_ingest("t", views(b"", b"a", "\u00e9".encode(), b"twelve bytes"))
    assert count(cursor, "t WHERE x IN ('', 'a', '\u00e9', 'twelve bytes')") == 4
    for bad in (b"\xff", b"eleven byte\xc3"):
        with pytest.raises(adbc.Error, match="UTF-8"):
            cursor.adbc_ingest("t", views(bad), mode="append")


def test_a_map_with_a_repeated_key_is_refused(cursor: Any) -> None:
    maps = pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int64()))
    with pytest.raises(adbc.Error, match="unique"):
        cursor.adbc_ingest("t", pa.table({"x": maps}))
