"""Python's functions in SQL."""

import itertools
from typing import Any

import pyarrow.compute
import pytest

import tiercel
from tiercel import Connection


def test_annotations_give_the_types(db: Connection) -> None:
    def words(text: str, most: int | None) -> list[str]:
        return text.split()[:most]

    db.create_function("words", words)
    assert db.cursor().execute("SELECT words('a b c', 2), words('a', NULL)").fetchall() == [(["a", "b"], None)]
    db.remove_function("words").create_function("words", words, null_handling="special")
    assert db.execute("SELECT words('a', NULL)").fetchall() == [(["a"],)]
    with pytest.raises(tiercel.ProgrammingError, match="no type"):
        db.create_function("untyped", lambda x: x)


def test_on_all_threads(db: Connection) -> None:
    counter = itertools.count()
    db.create_function("next_number", lambda: next(counter), [], int, side_effects=True)
    assert db.execute("SELECT count(DISTINCT next_number()) FROM range(300000)").fetchall() == [(300000,)]


def test_arrow_arguments_may_be_kept(db: Connection) -> None:
    kept = []

    def double(values: Any) -> Any:
        kept.append(values)
        return pyarrow.compute.multiply(values, 2)

    db.create_function("doubled", double, [int], int, type="arrow")
    assert db.execute("SELECT sum(doubled(range)) FROM range(100000)").fetchall() == [(99999 * 100000,)]
    assert sorted(pyarrow.chunked_array(kept).to_pylist()) == list(range(100000))


def test_failures(db: Connection) -> None:
    db.create_function("inverse", lambda x: 1 / x, [int], float)
    with pytest.raises(tiercel.Error, match="ZeroDivisionError") as raised:
        db.execute("SELECT sum(inverse(range)) FROM range(10)")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    db.create_function("or_null", lambda x: 1 / x, [int], float, exception_handling="return_null")
    assert db.execute("SELECT or_null(range) FROM range(2)").fetchall() == [(None,), (1.0,)]
    db.create_function("wrong_type", lambda x: "text", [int], int)
    db.create_function("too_few", lambda x: x[:1], [int], int, type="arrow")
    db.create_function("reenters", lambda x: db.execute("SELECT 1").rowcount, [int], int)
    db.create_function("closes", lambda x: db.close(), [int], int)
    for name in ("wrong_type", "too_few", "reenters", "closes"):
        with pytest.raises(tiercel.Error):
            db.execute(f"SELECT sum({name}(range)) FROM range(300000)")
