"""Statements, fetching, transactions and errors."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

import tiercel
from tiercel import Connection


def test_fetches_share_one_position(db: Connection) -> None:
    db.execute("SELECT range AS i FROM range(300000)")
    assert db.fetchone() == (0,)
    assert db.fetchmany() == [(1,)]
    assert db.fetchmany(0) == []
    assert db.fetchmany(200000)[-1] == (200001,)
    assert next(db) == (200002,)
    assert db.to_arrow_table()["i"].to_pylist() == list(range(200003, 300000))
    assert (db.fetchone(), db.fetchall()) == (None, [])


def test_description_and_rowcount(db: Connection) -> None:
    assert (db.description, db.rowcount) == (None, -1)
    assert db.execute("CREATE TABLE t (a DECIMAL(5,2), b TEXT, c TIMESTAMPTZ, d BLOB, e INT[])").description is None
    assert db.execute("INSERT INTO t (a) VALUES (1), (2)").rowcount == 2
    assert db.executemany("UPDATE t SET b = 'x' WHERE a >= ?", [[1], [2]]).rowcount == 3
    description = db.execute("FROM t").description or []
    assert description[0] == ("a", "DECIMAL(5,2)", None, None, None, None, None)
    groups = [tiercel.NUMBER, tiercel.STRING, tiercel.DATETIME, tiercel.BINARY]
    assert [[group == column[1] for group in groups].count(True) for column in description] == [1, 1, 1, 1, 0]
    assert [column[1] for column in description[:4]] == groups
    assert db.rowcount == -1


def test_parameters_by_position_and_name(db: Connection) -> None:
    assert db.execute("SELECT ?, ?", (1, "a")).fetchall() == [(1, "a")]
    assert db.execute("SELECT $2, $1", [1, "a"]).fetchall() == [("a", 1)]
    assert db.execute("SELECT $x, $Y, $x", {"y": 2, "X": 1}).fetchall() == [(1, 2, 1)]
    assert db.execute("SELECT 1; SELECT 2", []).fetchall() == [(2,)]


@pytest.mark.parametrize("wrong", [[1], [1, 2, 3], {"x": 1}, {"x": 1, "X": 1}, {"z": 1}, "ab", 5, [1, object()]])
def test_wrong_parameters_never_reuse_old_ones(db: Connection, wrong: Any) -> None:
    db.execute("SELECT $x, $y", [1, 2])
    with pytest.raises(tiercel.ProgrammingError):
        db.execute("SELECT $x, $y", wrong)


def test_kept_statements_see_new_definitions(db: Connection) -> None:
    for kind, expected in [("INTEGER", 1), ("VARCHAR", "1")]:
        db.execute(f"CREATE OR REPLACE TABLE t (a {kind})")
        for _ in range(3):
            db.execute("INSERT INTO t VALUES (?)", [1])
        assert db.execute("FROM t").fetchall() == [(expected,)] * 3
    assert all(db.execute(f"SELECT ? + {i}", [1]).fetchone() == (i + 1,) for i in range(300))


def test_executemany_is_all_or_nothing(db: Connection) -> None:
    db.execute("CREATE TABLE t (a INTEGER PRIMARY KEY)")
    with pytest.raises(tiercel.IntegrityError):
        db.executemany("INSERT INTO t VALUES (?)", [[1], [2], [1]])
    assert not db.in_transaction
    db.executemany("INSERT INTO t VALUES (?)", db.execute("FROM range(3)"))
    assert db.execute("FROM t").fetchall() == [(0,), (1,), (2,)]


def test_transactions(db: Connection) -> None:
    db.execute("CREATE TABLE t (a INTEGER)").commit().rollback()
    other = db.cursor()
    with db.transaction():
        db.execute("INSERT INTO t VALUES (1)")
        assert other.execute("FROM t").fetchall() == []
    with pytest.raises(KeyError), db.transaction():
        db.execute("INSERT INTO t VALUES (2)")
        raise KeyError
    assert other.execute("FROM t").fetchall() == [(1,)]


def test_closing_rolls_back_though_a_reader_is_open(db: Connection) -> None:
    db.execute("CREATE TABLE t AS SELECT 1 AS a")
    with db.cursor() as cursor:
        reader = cursor.begin().execute("UPDATE t SET a = 2").execute("FROM range(3)").to_arrow_reader()
    assert db.execute("UPDATE t SET a = a + 2 RETURNING a").fetchall() == [(3,)]
    assert reader.read_all().num_rows == 3


def test_files(tmp_path: Path) -> None:
    with tiercel.connect(tmp_path / "ü.db") as db:
        db.execute("CREATE TABLE t AS SELECT 7")
    with tiercel.connect(tmp_path / "ü.db", read_only=True) as db:
        assert db.table("t").fetchall() == [(7,)]
        with pytest.raises(tiercel.PermissionException):
            db.execute("DROP TABLE t")


@pytest.mark.parametrize(
    ("sql", "kind", "code"),
    [
        ("SELEC", tiercel.ParserException, "syntax"),
        ("FROM nothing", tiercel.CatalogException, "unknown_table"),
        ("SELECT x", tiercel.ProgrammingError, "unknown_column"),
        ("SELECT 1\0; DROP TABLE t", tiercel.ProgrammingError, "invalid_argument"),
        ("FROM 'missing.csv'", tiercel.OperationalError, "io"),
        (
            "SELECT (CASE WHEN range < 900000 THEN '1' ELSE 'x' END)::INT FROM range(1000000)",
            tiercel.DataError,
            "conversion",
        ),
    ],
)
def test_errors(db: Connection, sql: str, kind: type[tiercel.Error], code: str) -> None:
    with pytest.raises(kind) as raised:
        db.execute(sql).to_arrow_table()
    assert raised.value.code == code


def test_misuse_raises(db: Connection) -> None:
    loose: Any = db
    with pytest.raises(tiercel.ProgrammingError, match="no result"):
        db.fetchall()
    with pytest.raises(TypeError):
        loose.execute(5)
    with pytest.raises(UnicodeEncodeError):
        db.execute("SELECT ?", ["\ud800"])
    with pytest.raises(tiercel.ProgrammingError):
        db.execute("SELECT 1").fetchmany(-1)
    assert db.fetchmany(sys.maxsize**2) == [(1,)]
    cursor, relation = db.cursor(), db.sql("SELECT 1")
    db.close()
    for use in (db.fetchall, db.cursor, db.commit, cursor.begin, relation.fetchall, lambda: db.sql("SELECT 1")):
        with pytest.raises(tiercel.InterfaceError, match="closed"):
            use()
    db.interrupt()


def test_threads_share_a_connection(db: Connection) -> None:
    db.execute("CREATE TABLE t (a INTEGER)")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: db.execute("INSERT INTO t VALUES (?)", [i]), range(1000)))
        db.execute("FROM t")
        taken = [row for rows in pool.map(lambda _: db.fetchmany(10), range(100)) for row in rows]
    assert sorted(taken) == [(i,) for i in range(1000)]
