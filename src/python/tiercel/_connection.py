"""A connection, which is also its own DB-API cursor."""

from __future__ import annotations

import contextlib
import os
import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

from . import _errors, _native
from ._errors import error
from ._fetching import Description, Fetching, Row, describe
from ._relation import Relation
from ._scope import Lent, callers_variable, find_lent
from ._sources import Source, is_table, required_source, source_of
from ._values import identifier, literal

Parameters = Sequence[Any] | Mapping[str, Any] | None
Path = str | os.PathLike[str]
Paths = Path | Sequence[Path]

# pandas' names, which DuckDB's package takes too.
_READ_OPTIONS = {
    "sep": "delim",
    "delimiter": "delim",
    "dtype": "types",
    "na_values": "nullstr",
    "skiprows": "skip",
    "quotechar": "quote",
    "escapechar": "escape",
    "date_format": "dateformat",
    "timestamp_format": "timestampformat",
}


class Connection(Fetching):
    Warning = _errors.Warning
    Error = _errors.Error
    InterfaceError = _errors.InterfaceError
    DatabaseError = _errors.DatabaseError
    DataError = _errors.DataError
    OperationalError = _errors.OperationalError
    IntegrityError = _errors.IntegrityError
    InternalError = _errors.InternalError
    ProgrammingError = _errors.ProgrammingError
    NotSupportedError = _errors.NotSupportedError

    def __init__(self, native: _native.Connection, sees_variables: bool, parent: Connection | None = None) -> None:
        """Made by connect() and cursor()."""
        self._native = native
        self._sees_variables = sees_variables
        self._parent = parent
        self._result: _native.Result | None = None
        self._many_rowcount = -1
        self._views: dict[str, frozenset[Lent]] = {}  # Keeps the data that temporary views read.
        self._cursors: weakref.WeakSet[Connection] = weakref.WeakSet()

    def cursor(self) -> Connection:
        """Another connection to the database, with its own transactions and temporary tables. It closes with this."""
        cursor = Connection(self._native.duplicate(), self._sees_variables, self)
        self._cursors.add(cursor)
        return cursor

    duplicate = cursor

    @property
    def connection(self) -> Connection:
        return self._parent or self

    def close(self) -> None:
        """Rolls back an open transaction."""
        for cursor in list(self._cursors):
            cursor.close()
        self._result = None
        self._native.close()
        self._views.clear()

    def __enter__(self) -> Self:
        self._check_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def interrupt(self) -> None:
        """Cancels what is running or streaming. Any thread may call it."""
        self._native.interrupt()

    # Running statements.

    def execute(self, query: str, parameters: Parameters = None) -> Self:
        self._result = None
        self._many_rowcount = -1
        if type(parameters) in (tuple, list, dict) and not parameters:
            parameters = None  # So that it may be several statements.
        self._result = self._native.execute(query, parameters, self._find)
        return self

    def executemany(self, query: str, parameters: Iterable[Parameters] | Any = ()) -> Self:
        """Runs the statement for each row of a list or a data frame, all in one transaction unless one is open."""
        source = None if isinstance(parameters, Fetching) else source_of(parameters)
        rows = () if source else tuple(parameters)
        self._result = None
        self._many_rowcount = -1
        if source:
            self._many_rowcount = self._native.execute_stream(query, source.whole(), self._find)
        else:
            self._many_rowcount = self._native.execute_rows(query, rows, self._find)
        return self

    @property
    def description(self) -> Description | None:
        result = self._result
        if result is None or (result.is_status and result.changed_rows < 0):
            return None
        return describe(result.names, result.types)

    @property
    def rowcount(self) -> int:
        """How many rows the last statement changed, or -1."""
        return self._many_rowcount if self._result is None else self._result.changed_rows

    def __next__(self) -> Row:
        row = self.fetchone()
        if row is None:
            raise StopIteration
        return row

    def setinputsizes(self, sizes: object) -> None:
        """DB-API allows it to do nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """DB-API allows it to do nothing."""

    # Transactions.

    @property
    def in_transaction(self) -> bool:
        return self._native.in_transaction

    def begin(self) -> Self:
        return self._control("BEGIN")

    def commit(self) -> Self:
        """Does nothing outside a transaction, where each statement commits."""
        return self._control("COMMIT") if self.in_transaction else self

    def rollback(self) -> Self:
        return self._control("ROLLBACK") if self.in_transaction else self

    def checkpoint(self) -> Self:
        return self._control("CHECKPOINT")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Self]:
        """Commits at the end of the block, or rolls back if that raises."""
        self.begin()
        try:
            yield self
            self.commit()
        except BaseException:
            if not self._native.is_closed:
                self.rollback()
            raise

    # Relations.

    def sql(self, query: str, *, alias: str | None = None, params: Parameters = None) -> Relation | Any:
        """A query gives a relation that has not run. Any other statement runs, and gives its rows or None."""
        relation = self._sql(query, params, {})
        return relation.set_alias(alias) if alias and relation else relation

    query = from_query = sql

    def table(self, table_name: str) -> Relation:
        return Relation(self, f"FROM {self._table_name(table_name)}", alias=table_name.rpartition(".")[2].strip('"'))

    view = table

    def from_arrow(self, data: object) -> Relation:
        """Of a pandas, Polars or pyarrow table, or anything with __arrow_c_stream__."""
        lent = Lent(required_source(data))
        return Relation(self, f"FROM {lent.name}", [lent])

    from_df = from_arrow

    def read_csv(self, /, path: Paths, **options: object) -> Relation:
        """These three take the options of the SQL functions of their names."""
        return self._read("read_csv", path, options)

    from_csv_auto = read_csv

    def read_parquet(self, /, path: Paths, **options: object) -> Relation:
        return self._read("read_parquet", path, options)

    from_parquet = read_parquet

    def read_json(self, /, path: Paths, **options: object) -> Relation:
        return self._read("read_json", path, options)

    # Python's data and functions.

    def register(self, view_name: str, python_object: object) -> Self:
        """Gives a data frame or a relation a name in this connection's SQL."""
        if isinstance(python_object, Relation) and python_object._connection is self:
            python_object._create_view(view_name, replace=True, is_temporary=True)
            self._unregister_source(view_name)
        else:
            self._native.register(view_name, required_source(python_object))
            self._drop_view(view_name)
        return self

    def unregister(self, view_name: str) -> Self:
        self._unregister_source(view_name)
        self._drop_view(view_name)
        return self

    def append(self, table_name: str, df: object, *, by_name: bool = False) -> Self:
        lent = Lent(required_source(df))
        return self._control(f"INSERT INTO {self._table_name(table_name)} {'BY NAME' * by_name} FROM {lent.name}")

    def create_function(
        self,
        name: str,
        function: Callable[..., object],
        parameters: Sequence[object] | None = None,
        return_type: object = None,
        *,
        type: Literal["native", "arrow"] = "native",
        null_handling: Literal["default", "special"] = "default",
        exception_handling: Literal["default", "return_null"] = "default",
        side_effects: bool = False,
    ) -> Self:
        """A scalar function for all connections to the database. An "arrow" one takes and gives pyarrow arrays."""
        from . import _functions

        takes_arrow = _is_second("type", type, "native", "arrow")
        sees_nulls = _is_second("null_handling", null_handling, "default", "special")
        errors_are_null = _is_second("exception_handling", exception_handling, "default", "return_null")
        if not callable(function):
            raise error("invalid_argument", "the function is not callable")
        if takes_arrow and errors_are_null:
            raise error("unsupported", '"return_null" is not supported for "arrow" functions')
        *types, result = _functions.signature(function, parameters, return_type)
        if types:  # As the engine spells them.
            types = Relation(self, "SELECT " + ", ".join(f"CAST(NULL AS {name})" for name in types)).types
        call = _functions.over_arrow(function) if takes_arrow else _functions.over_rows(function, errors_are_null)
        self._native.create_function(name, call, types, result, takes_arrow, bool(side_effects), sees_nulls)
        return self

    def remove_function(self, name: str) -> Self:
        self._native.remove_function(name)
        return self

    def _check_open(self) -> None:
        if self._native.is_closed:
            raise error("closed", "the connection is closed")

    def _rows_in_turn(self) -> _native.Result:
        result = self._result
        if result is None:
            self._check_open()
            raise error("invalid_argument", "there is no result to fetch\nhint: call execute() first")
        return result

    _all_rows = _rows_in_turn

    def _control(self, sql: str) -> Self:
        """Leaves the last result as it is."""
        self._native.execute(sql, None, find_lent)
        return self

    def _unregister_source(self, name: str) -> None:
        with contextlib.suppress(_errors.CatalogException):
            self._native.unregister(name)

    def _drop_view(self, name: str) -> None:
        if name.lower() in self._views:
            self._control(f"DROP VIEW IF EXISTS temp.{identifier(name)}")
            del self._views[name.lower()]

    @staticmethod
    def _table_name(name: str) -> str:
        """Dots outside double quotes separate its parts."""
        if not re.fullmatch(r'(("[^"]*")+|[^."]+)(\.(("[^"]*")+|[^."]+))*', name):
            return identifier(name)
        parts = re.findall(r'(?:"[^"]*")+|[^."]+', name)
        return ".".join(part if part.startswith('"') else identifier(part) for part in parts)

    def _read(self, function: str, path: Paths, options: dict[str, object]) -> Relation:
        given = ((_READ_OPTIONS.get(name, name), value) for name, value in options.items() if value is not None)
        arguments = [literal(path), *(f"{identifier(name)} = {literal(value)}" for name, value in given)]
        return Relation(self, f"FROM {function}({', '.join(arguments)})")

    def _variable(self, name: str, given: Mapping[str, Relation]) -> Relation | Source | None:
        """A relation is one of this connection. Those of others come through Arrow."""
        if name in given:
            return given[name]
        value = callers_variable(name) if self._sees_variables else None
        if isinstance(value, Connection) or not is_table(value) or not self._allows_external_access():
            return None
        return value if isinstance(value, Relation) and value._connection is self else source_of(value)

    def _allows_external_access(self) -> bool:
        """Another connection asks, since this one is in the middle of a statement."""
        result = self._native.duplicate().execute("SELECT current_setting('enable_external_access')", None, find_lent)
        return str(result.rows(1)[0][0]).lower() == "true"

    def _find(self, name: str, given: Mapping[str, Relation] = {}) -> Source | str | None:
        found = find_lent(name) or self._variable(name, given)
        return found._sql if isinstance(found, Relation) else found

    def _sql(self, query: str, parameters: Parameters, given: Mapping[str, Relation]) -> Relation | None:
        def find(name: str) -> Source | str | None:
            return self._find(name, given)

        statements = _native.split_script(query)
        if not statements:
            return None
        are_queries = [self._native.is_query(statement) for statement in statements]  # None runs unless all parse.
        if len(statements) > 1:
            self._native.execute("\n;".join([*statements[:-1], "SELECT 1"]), None, find)
        if are_queries[-1] and not parameters:
            return self._closed_over(statements[-1], given)
        result = self._native.execute(statements[-1], parameters or None, find)
        return None if result.is_status else self._relation_of(result.table(-1))

    def _closed_over(self, query: str, given: Mapping[str, Relation]) -> Relation:
        """The relation keeps the variables that the query names, as they are now."""
        tables: dict[str, str] = {}
        lent: set[Lent] = set()

        def capture(name: str) -> Source | str | None:
            if source := find_lent(name):
                return source
            if name not in tables:
                found = self._variable(name, given)
                if found is None:
                    return None
                kept = found._lent if isinstance(found, Relation) else {Lent(found)}
                tables[name] = found._sql if isinstance(found, Relation) else f"FROM {next(iter(kept)).name}"
                lent.update(kept)
            return tables[name]

        columns = self._native.column_names(query, capture)
        if tables:
            if len({name.lower() for name in tables}) < len(tables):
                raise error("ambiguous_name", f"the variables {', '.join(tables)} differ only in case")
            common = ", ".join(f"{identifier(name)} AS NOT MATERIALIZED ({sql}\n)" for name, sql in tables.items())
            positions = [f"c{column}" for column in range(len(columns))]
            names = ", ".join(f"{c} AS {identifier(name)}" for c, name in zip(positions, columns, strict=True))
            query = f"WITH {common} SELECT {names} FROM ({query}\n) AS query({', '.join(positions)})"
        return Relation(self, query, lent, columns=columns)

    def _relation_of(self, table: _native.Table) -> Relation:
        """The casts restore the types that Arrow lacks."""
        positions = [f"c{column}" for column in range(len(table.names))]
        lent = Lent(Source(table.renamed(positions), table.row_count))
        columns = zip(positions, table.types, table.names, strict=True)
        casts = (
            (position if '"NULL"' in kind or kind == "NULL" else f"CAST({position} AS {kind})")
            + f" AS {identifier(name)}"
            for position, kind, name in columns
        )
        return Relation(self, f"SELECT {', '.join(casts)} FROM {lent.name}", [lent])


def _is_second(option: str, value: str, first: str, second: str) -> bool:
    if value not in (first, second):
        raise error("invalid_argument", f'{option} is "{first}" or "{second}", not "{value}"')
    return value == second


def connect(
    database: Path = ":memory:", read_only: bool = False, config: Mapping[str, object] | None = None
) -> Connection:
    """Opens a database file, or makes a database in memory. `config` has settings, named as in SET."""
    settings = {
        name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in (config or {}).items()
    }
    sees_variables = _is_second(
        "python_enable_replacements", settings.pop("python_enable_replacements", "true"), "false", "true"
    )
    if read_only:
        settings["access_mode"] = "read_only"
    return Connection(_native.Connection(os.fsencode(database), settings), sees_variables)
