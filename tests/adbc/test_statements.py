"""Queries, parameters, transactions, options and errors."""
# mypy: allow-untyped-decorators

import datetime
import decimal
import threading
from pathlib import Path
from typing import Any

import adbc_driver_manager as adbc
import pyarrow as pa
import pytest
from adbc_driver_manager import dbapi

Status = adbc.AdbcStatusCode


def test_counts_of_changed_rows(cursor: Any) -> None:
    assert cursor.execute("CREATE TABLE t (x INTEGER)").rowcount == -1
    assert cursor.execute("INSERT INTO t FROM range(5)").rowcount == 5
    assert cursor.execute("DELETE FROM t WHERE x < ?", [2]).rowcount == 2
    cursor.executemany("UPDATE t SET x = x + 10 WHERE x = ?", [[2], [3], [99]])
    assert cursor.rowcount == 2
    cursor.executescript("INSERT INTO t VALUES (0); INSERT INTO t VALUES (1)")
    assert cursor.execute("SELECT list(x ORDER BY x) FROM t").fetchall() == [([0, 1, 4, 12, 13],)]


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -7,
        2.5,
        "it's",
        b"\x00\xff",
        decimal.Decimal("12.345"),
        datetime.date(2024, 2, 29),
        datetime.datetime(2024, 2, 29, 1, 2, 3, 4),
        datetime.time(23, 59),
        [1, None, 3],
        {"a": ["x", None], "b": {"c": 1.5}},
    ],
)
def test_a_parameter_comes_back(cursor: Any, value: Any) -> None:
    assert cursor.execute("SELECT ?", [value]).fetchall() == [(value,)]


def test_parameters_by_name(cursor: Any) -> None:
    assert cursor.execute("SELECT $a - $b", {"b": 1, "unused": 0, "A": 10}).fetchall() == [(9,)]
    with pytest.raises(dbapi.ProgrammingError, match=r"\$b has no value"):
        cursor.execute("SELECT $a - $b", {"a": 1})


def test_parameters_are_not_kept_or_miscounted(cursor: Any) -> None:
    cursor.execute("SELECT ?", [1])
    with pytest.raises(dbapi.ProgrammingError, match="none are bound"):
        cursor.execute("SELECT ?")
    with pytest.raises(dbapi.ProgrammingError, match="1 columns"):
        cursor.execute("SELECT ?", [1, 2])


def test_a_query_runs_for_each_row_of_parameters(cursor: Any) -> None:
    counts = pa.Table.from_batches([pa.record_batch({"n": [2, 0]}), pa.record_batch({"n": [9, 3]}).slice(1)])
    assert cursor.execute("FROM range(?)", counts).fetchall() == [(0,), (1,), (0,), (1,), (2,)]
    assert cursor.execute("SELECT ?::INTEGER AS x", counts.slice(0, 0)).fetch_arrow_table().column_names == ["x"]


@pytest.mark.parametrize("method", ["execute", "executemany"])
def test_many_rows_of_parameters_are_all_or_none(cursor: Any, method: str) -> None:
    cursor.execute("CREATE TABLE t (x INTEGER PRIMARY KEY)")
    with pytest.raises(dbapi.IntegrityError):
        getattr(cursor, method)("INSERT INTO t VALUES (?)", pa.table({"x": [1, 2, 1]}))
    getattr(cursor, method)("INSERT INTO t VALUES (?)", pa.table({"x": [1, 2, 3]}))
    assert cursor.rowcount == 3
    assert cursor.execute("SELECT sum(x) FROM t").fetchall() == [(6,)]


def test_schemas_without_running(cursor: Any) -> None:
    cursor.execute("CREATE TABLE t (x INTEGER)")
    assert cursor.adbc_execute_schema("SELECT x, ? AS y FROM t", [1.5]) == pa.schema(
        {"x": pa.int32(), "y": pa.float64()}
    )
    assert cursor.adbc_execute_schema("INSERT INTO t VALUES (1) RETURNING x").names == ["x"]
    assert cursor.adbc_prepare("SELECT $first, $second") == pa.schema({"first": pa.null(), "second": pa.null()})
    assert cursor.execute("FROM t").fetchall() == []


@pytest.mark.parametrize(
    ("sql", "status", "sqlstate"),
    [
        ("SELEC 1", Status.INVALID_ARGUMENT, "42601"),
        ("FROM missing", Status.NOT_FOUND, "42P01"),
        ("SELECT 1 // 0", Status.INVALID_DATA, "22012"),
        ("CREATE TABLE t (x INTEGER)", Status.ALREADY_EXISTS, "42710"),
        ("INSERT INTO t VALUES (NULL)", Status.INTEGRITY, "23000"),
    ],
)
def test_errors_have_a_status_and_a_sqlstate(cursor: Any, sql: str, status: Any, sqlstate: str) -> None:
    cursor.execute("CREATE TABLE t (x INTEGER NOT NULL)")
    with pytest.raises(adbc.Error) as caught:
        cursor.execute(sql)
    assert (caught.value.status_code, caught.value.sqlstate) == (status, sqlstate)


def test_transactions(library: str, tmp_path: Path) -> None:
    with (
        dbapi.connect(driver=library, db_kwargs={"uri": str(tmp_path / "a.db")}) as writer,
        writer.adbc_clone() as reader,
        writer.cursor() as writing,
        reader.cursor() as reading,
    ):
        writing.execute("CREATE TABLE t (x INTEGER PRIMARY KEY)")
        writer.commit()
        writing.execute("INSERT INTO t VALUES (1)")
        writer.rollback()
        writing.execute("INSERT INTO t VALUES (2)")
        assert reading.execute("FROM t").fetchall() == []
        writer.commit()
        reader.rollback()
        assert reading.execute("FROM t").fetchall() == [(2,)]

        writing.execute("INSERT INTO t VALUES (3)")
        with pytest.raises(dbapi.IntegrityError):
            writing.execute("INSERT INTO t VALUES (2)")
        with pytest.raises(dbapi.ProgrammingError, match="rolled back"):
            writer.commit()
        writing.execute("INSERT INTO t VALUES (4)")
        writer.adbc_connection.set_autocommit(True)
        with pytest.raises(dbapi.ProgrammingError, match="autocommit"):
            writer.adbc_connection.commit()
    read_only = {"uri": str(tmp_path / "a.db"), "access_mode": "read_only"}
    with dbapi.connect(driver=library, db_kwargs=read_only) as again, again.cursor() as cursor:
        assert cursor.execute("FROM t").fetchall() == [(2,), (4,)]
        assert again.adbc_connection.get_option("adbc.connection.readonly") == "true"


def test_options(connection: Any, cursor: Any, library: str) -> None:
    connection.adbc_database.set_options(threads=3)
    assert connection.adbc_database.get_option_int("threads") == 3
    cursor.executescript("""ATTACH ':memory:' AS other; CREATE SCHEMA other."a""b" """)
    connection.adbc_current_catalog = "other"
    connection.adbc_current_db_schema = 'a"b'
    assert (connection.adbc_current_catalog, connection.adbc_current_db_schema) == ("other", 'a"b')
    assert cursor.adbc_statement.get_option_float("adbc.statement.exec.progress") == 0
    level = "adbc.connection.transaction.isolation_level"
    with pytest.raises(dbapi.NotSupportedError):
        connection.adbc_connection.set_options(**{level: "adbc.connection.transaction.isolation.serializable"})
    with pytest.raises(dbapi.NotSupportedError):
        cursor.adbc_statement.set_options(unknown="1")
    with pytest.raises(dbapi.NotSupportedError):
        cursor.adbc_execute_partitions("SELECT 1")
    with pytest.raises(adbc.Error, match="threds"):
        dbapi.connect(driver=library, db_kwargs={"threds": "1"})


def test_cancel(cursor: Any) -> None:
    done = threading.Event()

    def cancel() -> None:
        while not done.wait(0.01):
            cursor.adbc_cancel()

    canceller = threading.Thread(target=cancel)
    canceller.start()
    with pytest.raises(adbc.Error) as caught:
        cursor.execute("SELECT sum(hash(range)) FROM range(10000000000000)")
    done.set()
    canceller.join()
    assert caught.value.status_code == Status.CANCELLED
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]
