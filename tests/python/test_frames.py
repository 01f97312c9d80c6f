"""pandas, Polars, pyarrow and NumPy, in and out."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy
import pandas
import polars
import pyarrow
import pyarrow.dataset
import pytest

import tiercel
from tiercel import Connection

DATA = {"k": ["a", "b", "a", None], "v": [1, 2, 3, 4], "l": [[1], [], None, [2, 3]]}
MAKERS = [pandas.DataFrame, polars.DataFrame, polars.LazyFrame, pyarrow.table, pyarrow.record_batch]


@pytest.mark.parametrize("make", [*MAKERS, lambda data: pyarrow.dataset.dataset(pyarrow.table(data))])
def test_variables_and_registered_tables(db: Connection, make: Any) -> None:
    frame = make(DATA)
    db.register("named", frame)
    for name in ("frame", "named"):
        assert db.execute(f"FROM {name}").fetchall() == list(zip(*DATA.values(), strict=True))
        assert db.sql(f"SELECT k, sum(v) FROM {name} GROUP BY k ORDER BY k").fetchall() == [
            ("a", 4),
            ("b", 2),
            (None, 4),
        ]
        assert db.execute(f"SELECT count(*) FROM {name} a, {name} b WHERE a.v < b.v").fetchall() == [(6,)]
    db.unregister("named").unregister("named")
    with pytest.raises(tiercel.CatalogException):
        db.execute("FROM named")


def test_tables_come_before_variables(db: Connection) -> None:
    t = pyarrow.table({"a": [1]})
    db.execute("CREATE TABLE t AS SELECT a + 1 AS a FROM t").append("t", t)
    db.executemany("INSERT INTO t VALUES (? * 10)", t)
    assert db.sql("FROM t").fetchall() == [(2,), (1,), (10,)]


@pytest.mark.parametrize("setting", ["python_enable_replacements", "enable_external_access"])
def test_variables_can_be_hidden(setting: str) -> None:
    secret = pyarrow.table({"a": [1]})
    with tiercel.connect(config={setting: False}) as db:
        with pytest.raises(tiercel.CatalogException):
            db.execute("FROM secret")
        assert db.from_arrow(secret).fetchall() == [(1,)]


def test_pandas_columns(db: Connection) -> None:
    columns = {
        "f": [1.5, numpy.nan],
        "n": pandas.array([1, None], "Int8"),
        "c": pandas.Categorical(["x", None]),
        "t": pandas.to_datetime(["2020-01-01", None]),
        "mixed": [1, "a"],
        0: [None, Decimal("1.25")],
    }
    relation = db.from_df(pandas.DataFrame(columns, index=[7, 3]))
    assert relation.columns == ["f", "n", "c", "t", "mixed", "0"]
    assert relation.fetchall() == [(1.5, 1, "x", datetime(2020, 1, 1), "1", None), (None,) * 4 + ("a", Decimal("1.25"))]
    assert db.from_df(pandas.DataFrame({"a": numpy.arange(10.0)})[::-3]).fetchall() == [(9,), (6,), (3,), (0,)]


def test_arrow_is_read_in_place(db: Connection) -> None:
    numbers = numpy.arange(5)
    db.register("t", pyarrow.table({"a": numbers}))
    numbers[0] = 100
    assert db.execute("SELECT max(a) FROM t").fetchall() == [(100,)]


def test_a_reader_is_read_once(db: Connection) -> None:
    relation = db.from_arrow(db.execute("FROM range(5000)").to_arrow_reader(100))
    assert len(relation) == 5000
    with pytest.raises(tiercel.Error, match="only once"):
        relation.fetchall()
    reader = db.execute("FROM range(5000)").to_arrow_reader(100)
    with reader, pytest.raises(tiercel.Error, match="only once"):
        db.execute("SELECT count(*) FROM (FROM reader UNION ALL FROM reader)")


def test_failing_sources(db: Connection) -> None:
    class Liar:
        def __arrow_c_stream__(self, requested_schema: object = None) -> object:
            return "no capsule"

    def batches() -> Iterator[Any]:
        yield pyarrow.record_batch({"a": [1]})
        db.execute("SELECT 1")

    reader = pyarrow.RecordBatchReader.from_batches(pyarrow.schema({"a": pyarrow.int64()}), batches())
    for data, message in [(Liar(), "capsule"), (5, "no data frame"), (reader, "middle of a statement")]:
        with pytest.raises(tiercel.Error, match=message):
            db.from_arrow(data).sum("a").fetchall()


TYPED = """SELECT i::INT AS i, i > 0 AS b, i / 2 AS f, (i * 1.25)::DECIMAL(9,2) AS d, 'x' || i AS s,
    DATE '2020-01-01' + i AS day, to_days(i) AS span, to_timestamp(i) AS moment,
    (['p', 'q'])[i + 1]::ENUM('p', 'q') AS e, [i] AS l, i AS I
    FROM (VALUES (0), (1), (NULL)) t(i)"""


@pytest.mark.parametrize("skipped", [0, 1])
def test_to_pandas(db: Connection, skipped: int) -> None:
    db.execute(TYPED).fetchmany(skipped)
    expected = {
        "i": pandas.array([0, 1, None], "Int32"),
        "b": pandas.array([False, True, None]),
        "f": [0, 0.5, None],
        "d": [0, 1.25, None],
        "s": ["x0", "x1", None],
        "day": pandas.to_datetime(["2020-01-01", "2020-01-02", None]).as_unit("us"),
        "span": pandas.to_timedelta([0, 1, None], "D").as_unit("us"),
        "moment": pandas.to_datetime([0, 1, None], unit="s", utc=True).as_unit("us"),
        "e": pandas.Categorical(["p", "q", None], ordered=True),
        "l": [[0], [1], [None]],
        "I_1": pandas.array([0, 1, None], "Int32"),
    }
    frame = db.df()
    pandas.testing.assert_frame_equal(frame, pandas.DataFrame(expected)[skipped:].reset_index(drop=True))
    frame.loc[0, "f"] = 9  # It is writable.
    assert [dtype.name for dtype in db.sql(TYPED).limit(0).df().dtypes[["i", "e"]]] == ["int32", "category"]
    assert db.sql(TYPED).pl().rows() == db.sql(TYPED).fetchall()


def test_to_numpy_polars_and_arrow(db: Connection) -> None:
    relation = db.sql("SELECT range AS a, nullif(range % 3, 0) AS b, 'x' || range AS c, NULL AS a FROM range(200000)")
    columns = [list(column) for column in zip(*relation.fetchall(), strict=True)]
    assert [array.tolist() for array in relation.fetchnumpy().values()] == columns
    assert [series.to_list() for series in relation.pl()] == columns
    assert [array.to_pylist() for array in pyarrow.table(relation).columns] == columns
    batches = list(relation.to_arrow_reader(777))
    assert max(map(len, batches)) == 777
    table = pyarrow.Table.from_batches(batches)
    table.validate(full=True)
    assert [array.to_pylist() for array in table.columns] == columns


def test_files(db: Connection, tmp_path: Path) -> None:
    relation = db.sql("SELECT 1 AS a, 'it''s' AS b")
    relation.write_parquet(tmp_path / "it's.parquet", compression="zstd")
    relation.write_csv(tmp_path / "a.csv", sep=";", header=False)
    assert db.read_parquet([tmp_path / "it's.parquet"] * 2).fetchall() == [(1, "it's")] * 2
    read = db.read_csv(tmp_path / "a.csv", sep=";", header=False, names=["x", "y"], dtype={"x": "VARCHAR"})
    assert read.pl().to_dicts() == [{"x": "1", "y": "it's"}]
