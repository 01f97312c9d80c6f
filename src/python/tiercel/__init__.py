"""Tiercel, an analytical SQL engine. The functions here use a default connection to a database in memory."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from ._connection import Connection, connect
from ._dbapi import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)
from ._errors import (
    BinderException,
    CatalogException,
    ConnectionException,
    ConstraintException,
    ConversionException,
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    InternalException,
    InterruptException,
    InvalidInputException,
    IOException,
    NotImplementedException,
    NotSupportedError,
    OperationalError,
    OutOfMemoryException,
    OutOfRangeException,
    ParserException,
    PermissionException,
    ProgrammingError,
    TransactionException,
    Warning,
)
from ._native import version as __version__
from ._relation import Relation

__all__ = [
    "BINARY", "Binary", "BinderException", "CatalogException", "Connection", "ConnectionException",
    "ConstraintException", "ConversionException", "DATETIME", "DataError", "DatabaseError", "Date", "DateFromTicks",
    "Error", "IOException", "IntegrityError", "InterfaceError", "InternalError", "InternalException",
    "InterruptException", "InvalidInputException", "NUMBER", "NotImplementedException", "NotSupportedError",
    "OperationalError", "OutOfMemoryException", "OutOfRangeException", "ParserException", "PermissionException",
    "ProgrammingError", "ROWID", "Relation", "STRING", "Time", "TimeFromTicks", "Timestamp", "TimestampFromTicks",
    "TransactionException", "Warning", "__version__", "apilevel", "append", "begin", "commit", "connect",
    "create_function", "cursor", "default_connection", "execute", "executemany", "fetchall", "fetchdf", "fetchmany",
    "fetchnumpy", "fetchone", "from_arrow", "from_df", "from_query", "interrupt", "paramstyle", "query", "read_csv",
    "read_json", "read_parquet", "register", "remove_function", "rollback", "sql", "table", "threadsafety",
    "unregister", "view",
]  # fmt: skip

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_defaults: dict[int, Connection] = {}  # By process, since a database does not survive fork().


def default_connection() -> Connection:
    """It is made on first use, and again after it is closed."""
    process = os.getpid()
    connection = _defaults.get(process) or _defaults.setdefault(process, connect())
    if connection._native.is_closed:
        connection = _defaults[process] = connect()
    return connection


def _on_default(method: Callable[Concatenate[Connection, _Parameters], _Result]) -> Callable[_Parameters, _Result]:
    @functools.wraps(method, assigned=("__name__", "__doc__"))
    def function(*arguments: _Parameters.args, **options: _Parameters.kwargs) -> _Result:
        return method(default_connection(), *arguments, **options)

    return function


sql = _on_default(Connection.sql)
query = _on_default(Connection.query)
from_query = _on_default(Connection.from_query)
execute = _on_default(Connection.execute)
executemany = _on_default(Connection.executemany)
cursor = _on_default(Connection.cursor)
begin = _on_default(Connection.begin)
commit = _on_default(Connection.commit)
rollback = _on_default(Connection.rollback)
interrupt = _on_default(Connection.interrupt)
table = _on_default(Connection.table)
view = _on_default(Connection.view)
from_arrow = _on_default(Connection.from_arrow)
from_df = _on_default(Connection.from_df)
read_csv = _on_default(Connection.read_csv)
read_parquet = _on_default(Connection.read_parquet)
read_json = _on_default(Connection.read_json)
register = _on_default(Connection.register)
unregister = _on_default(Connection.unregister)
append = _on_default(Connection.append)
create_function = _on_default(Connection.create_function)
remove_function = _on_default(Connection.remove_function)
fetchone = _on_default(Connection.fetchone)
fetchmany = _on_default(Connection.fetchmany)
fetchall = _on_default(Connection.fetchall)
fetchdf = _on_default(Connection.fetchdf)
fetchnumpy = _on_default(Connection.fetchnumpy)
