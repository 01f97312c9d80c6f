"""The type objects and constructors of DB-API 2.0."""

from __future__ import annotations

import datetime


class _TypeGroup:
    """Equals the type code of each of its types, which is the type's name in SQL."""

    def __init__(self, names: str) -> None:
        self._names = frozenset(names.split())

    def __eq__(self, code: object) -> bool:
        if not isinstance(code, str):
            return code is self
        return not code.endswith("]") and code.partition("(")[0].partition(" ")[0] in self._names

    def __hash__(self) -> int:
        return hash(self._names)


STRING = _TypeGroup("VARCHAR ENUM JSON")
BINARY = _TypeGroup("BLOB")
NUMBER = _TypeGroup(
    "TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT UHUGEINT DECIMAL FLOAT DOUBLE"
)
DATETIME = _TypeGroup("DATE TIME TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS TIMESTAMPTZ")
ROWID = _TypeGroup("")

Binary = bytes
Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
DateFromTicks = datetime.date.fromtimestamp
TimestampFromTicks = datetime.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()
