"""Every type, as a parameter, as a result and through a function."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy
import pandas
import pytest

import tiercel
from tiercel import Connection

VALUES = [
    *(None, True, False, 0, -(2**63), 2**63, -(2**127), 2**127 - 1, 0.1, -1e300, float("inf")),
    *("", "a", "plain", "ü😀\0", "NULL", ' it\'s \\ "so", [a] {b=c}: ', b"", bytes(range(256))),
    *(Decimal("-0.001"), Decimal("0.00"), Decimal("1E+5"), Decimal("1" * 20 + "." + "2" * 18), UUID(int=2**127 + 5)),
    *(date.min, date.max, date(1969, 12, 31), time(23, 59, 59, 999999), datetime.min, datetime.max),
    *(datetime(1969, 1, 2, 3, 4, 5, 6), datetime(2020, 1, 1, tzinfo=timezone(timedelta(hours=-5, minutes=-30)))),
    *(timedelta(days=-1, seconds=4, microseconds=5), timedelta(days=200000)),
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: ascii(value)[:30])
def test_round_trip(db: Connection, value: object) -> None:
    nested = [[value, None], [[value], []], {"a (b, \"c'": value, "d": [{"e": value}]}, {1: value, 2: None}]
    for given in [value, *nested]:
        ((returned,),) = db.execute("SELECT ?", [given]).fetchall()
        assert returned == given
        assert type(returned) is type(given)
    relation = db.sql("SELECT ?", params=[[value]])
    if isinstance(value, int) and abs(value) >= 10**38:  # The relation keeps its rows in Arrow, which has 38 digits.
        pytest.raises(tiercel.OutOfRangeException, relation.fetchall)
    else:
        assert relation.fetchall() == [([value],)]
    if value is not None:
        ((kind,),) = db.execute("SELECT typeof(?)", [[value]]).fetchall()
        db.create_function("single", lambda: value, [], kind[:-2]).create_function("same", lambda x: x, [kind], kind)
        assert db.execute("SELECT single(), same(?)", [[value]]).fetchall() == [(value, [value])]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(1, 'a')", (1, "a")),
        ("{element1: 1}", {"element1": 1}),
        ("array_value(1::HUGEINT, 2)", (1, 2)),
        ("MAP {[1]: 2}", {"key": [[1]], "value": [2]}),
        ("union_value(s := 'x')::UNION(n INTEGER, s VARCHAR)", "x"),
        ("['b', NULL]::ENUM('a', 'b')[]", ["b", None]),
        ("18446744073709551615::UBIGINT", 2**64 - 1),
        ("INTERVAL '1 month 2 days'", timedelta(days=32)),
        ("'infinity'::DATE", date.max),
        ("'-infinity'::TIMESTAMP", datetime.min),
        ("'1969-12-31 23:59:59.123456789'::TIMESTAMP_NS", datetime(1969, 12, 31, 23, 59, 59, 123456)),
        ("'2020-01-02 03:04:05'::TIMESTAMP_S", datetime(2020, 1, 2, 3, 4, 5)),
        ("'2020-01-02 03:00:00+01'::TIMESTAMPTZ", datetime(2020, 1, 2, 2, tzinfo=UTC)),
    ],
)
def test_results(db: Connection, expression: str, expected: object) -> None:
    assert repr(db.execute(f"SELECT {expression}").fetchall()) == repr([(expected,)])


@pytest.mark.parametrize("expression", ["DATE '10000-01-01'", "TIMESTAMP '20000-01-01'", "TIME '24:00:00'"])
def test_what_python_cannot_hold(db: Connection, expression: str) -> None:
    with pytest.raises(tiercel.DataError, match="cast it"):
        db.execute(f"SELECT 1, {expression}").fetchall()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([1, 2.5], [1.0, 2.5]),
        ((1, "a"), ["1", "a"]),
        ([Decimal("0.25"), 100], [Decimal("0.25"), Decimal("100.00")]),
        ([{"a": 1, "b": None}, {"b": "x", "a": None}], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ({"key": ["a"], "value": [1]}, {"a": 1}),
        (bytearray(b"a"), b"a"),
        (numpy.int32(3), 3),
        (numpy.array([[1.5]]), [[1.5]]),
        (numpy.datetime64("2020-01-01", "ns"), datetime(2020, 1, 1)),
        (pandas.Timestamp("2020-01-01 01:02"), datetime(2020, 1, 1, 1, 2)),
        (pandas.NaT, None),
        (pandas.NA, None),
    ],
)
def test_conversions(db: Connection, given: object, expected: object) -> None:
    assert repr(db.execute("SELECT ?", [given]).fetchall()) == repr([(expected,)])


def test_values_without_a_type(db: Connection) -> None:
    endless: list[Any] = []
    endless.append(endless)
    for value in (endless, 2**127, [[1], 1], {1}, [date.min, 1]):
        with pytest.raises(tiercel.Error):
            db.execute("SELECT ?", [value])
