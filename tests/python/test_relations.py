"""Lazy relations, and how they print."""

import pyarrow
import pytest

import tiercel
from tiercel import Connection


def test_only_queries_are_lazy(db: Connection) -> None:
    assert db.sql("CREATE TABLE t (a INTEGER); -- nothing more") is None
    relation = db.sql("INSERT INTO t VALUES (1); SELECT a FROM t -- a comment")
    assert db.sql("INSERT INTO t VALUES (2) RETURNING a").fetchall() == [(2,)]
    assert relation.fetchall() == relation.fetchall() == list(relation) == [(1,), (2,)]
    assert [relation.fetchone(), relation.fetchall(), relation.fetchone()] == [(1,), [(2,)], (1,)]
    assert (relation.shape, relation.columns, relation.types) == ((2, 1), ["a"], ["INTEGER"])
    with pytest.raises(tiercel.ParserException):
        db.sql("DROP TABLE t; SELEC")
    with pytest.raises(tiercel.BinderException):
        relation.filter("b > 1")
    for statement in ("SHOW TABLES", "DESCRIBE t", "SUMMARIZE t", "EXPLAIN FROM t"):
        assert "1 row" in repr(db.sql(statement))


def test_methods(db: Connection) -> None:
    numbers = db.sql("SELECT range AS i, range % 3 AS k FROM range(10)", alias="n")
    names = db.sql("FROM (VALUES (0, 'zero'), (1, 'one')) t(k, name)").set_alias("m")
    assert numbers.filter("i > 2").select("i * 2 AS j").order("j DESC").limit(2, 1).fetchall() == [(16,), (14,)]
    assert numbers.aggregate("k, sum(i)").order("k").fetchall() == [(0, 18), (1, 12), (2, 15)]
    assert numbers.max("i", "k").order("k").fetchall() == [(0, 9), (1, 7), (2, 8)]
    assert numbers.join(names, "n.k = m.k").filter("n.i = 4").select("n.k", "m.name").fetchall() == [(1, "one")]
    sizes = [len(numbers.join(names, "k", how)) for how in ("inner", "left", "outer", "semi", "anti")]
    assert sizes == [7, 10, 10, 7, 3]
    keys = numbers["k"]
    derived = [
        keys.distinct(),
        keys.union(keys),
        keys.intersect(names["k"]),
        keys.except_(names["k"]),
        keys.cross(names),
    ]
    assert list(map(len, derived)) == [3, 20, 2, 8, 20]
    assert len(numbers.describe()) == 2
    assert "range" in numbers.explain().lower()
    with pytest.raises(tiercel.ProgrammingError, match="one connection"):
        numbers.union(tiercel.sql("SELECT 1, 2"))


def test_a_relation_keeps_its_variables(db: Connection) -> None:
    data = pyarrow.table({"a": [1, 2]})
    relation = db.sql("SELECT a FROM data")
    del data
    for _ in range(3):
        relation = db.sql("SELECT a * 2 AS a FROM relation")
    assert relation.fetchall() == [(8,), (16,)]
    assert db.sql("SELECT x.a, y.a FROM relation x, relation y").columns == ["a", "a"]
    assert tiercel.sql("SELECT sum(a) FROM relation").fetchall() == [(24,)]
    assert db.sql("SELECT 1").query("given", "FROM given").fetchall() == [(1,)]
    relation.create_view("kept")
    db.register("named", relation)
    del relation
    assert db.execute("FROM kept EXCEPT ALL FROM named").fetchall() == []


def test_a_relation_joins_the_transaction(db: Connection) -> None:
    db.begin().execute("CREATE TABLE t AS SELECT uuid() AS u")
    relation = db.table("main.t")
    db.execute("CREATE TABLE copied AS FROM relation")
    relation.insert_into("copied")
    relation.create("odd; name")
    assert db.table("copied").types == db.table("odd; name").types == ["UUID"]
    assert len(db.table("copied")) == 2


def test_printing(db: Connection, capsys: pytest.CaptureFixture[str]) -> None:
    db.sql("SELECT range AS n, ['日本', NULL, 'x', chr(27) || '[0m'][range + 1] AS text FROM range(4)").show(max_rows=3)
    assert capsys.readouterr().out.splitlines() == [
        "┌────────┬─────────┐",
        "│      n │ text    │",
        "│ bigint │ varchar │",
        "├────────┼─────────┤",
        "│      0 │ 日本    │",
        "│      1 │ NULL    │",
        "│      · │ ·       │",
        "│      3 │ \\x1b[0m │",
        "└────────┴─────────┘",
        "4 rows (3 shown)",
    ]
    assert repr(db.sql("FROM range(1000000000000)")).endswith("over 10,000 rows (20 shown)")
    assert repr(db.sql("FROM range(0)")).endswith("0 rows")


def test_html_keeps_text_as_text(db: Connection) -> None:
    page = db.sql("""SELECT '<script>&' AS "<img>", {"<b>": 1}""")._repr_html_()
    assert "&lt;script&gt;&amp;" in page
    assert not any(tag in page for tag in ("<script", "<img", "<b>"))
