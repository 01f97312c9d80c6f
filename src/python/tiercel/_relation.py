"""A query that has not run yet. Each method wraps its SQL in more, and the engine plans the whole."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ._errors import error
from ._fetching import Description, Fetching, Row, describe
from ._native import Result
from ._scope import Lent, find_lent
from ._values import identifier, literal, string

if TYPE_CHECKING:
    from ._connection import Connection
    from ._display import Preview

_COUNTED_ROWS = 10_000  # A preview computes no more than these.
_JOINS = ("inner", "left", "right", "outer", "full", "semi", "anti")
_COPY_OPTIONS = {"sep": "delimiter", "na_rep": "nullstr", "quotechar": "quote", "escapechar": "escape"}

_numbers = itertools.count(1)


def _listed(expressions: Iterable[str]) -> str:
    """The line break ends a comment."""
    return ", ".join(f"{expression}\n" for expression in expressions)


class Relation(Fetching):
    def __init__(
        self,
        connection: Connection,
        sql: str,
        lent: Iterable[Lent] = (),
        alias: str | None = None,
        clause: str | None = None,
        conditions: tuple[str, ...] = (),
        columns: list[str] | None = None,
    ) -> None:
        """Made by Connection.sql(). A join keeps its FROM clause and conditions, so that its aliases stay in scope."""
        self._connection = connection
        self._sql = sql
        self._lent = frozenset(lent)
        self._alias = alias or f"relation_{next(_numbers)}"
        self._is_join = clause is not None
        self._clause = clause or self._as_table()
        self._conditions = conditions
        self._result: Result | None = None
        self._columns = columns or connection._native.column_names(sql, find_lent)

    # What it is.

    @property
    def alias(self) -> str:
        return self._alias

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    @functools.cached_property
    def _types(self) -> list[str]:
        return [row[1] for row in self._run(f"DESCRIBE FROM {self._as_table()}").rows(-1)]

    @property
    def types(self) -> list[str]:
        return list(self._types)

    dtypes = types

    @property
    def description(self) -> Description:
        return describe(self._columns, self._types)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self._columns)

    def __len__(self) -> int:
        count: int = self._run(f"SELECT count(*) FROM {self._as_table()}").rows(1)[0][0]
        return count

    def __bool__(self) -> bool:
        return True

    def __contains__(self, column: object) -> bool:
        return column in self._columns

    def sql_query(self) -> str:
        return self._sql

    def explain(self, type: str = "standard") -> str:
        if type.lower() not in ("standard", "analyze"):
            raise error("invalid_argument", f'a plan is "standard" or "analyze", not "{type}"')
        plan: str = self._run(f"EXPLAIN {'ANALYZE' * (type.lower() == 'analyze')} {self._sql}").rows(1)[0][-1]
        return plan

    # Other relations from it.

    def set_alias(self, alias: str) -> Relation:
        return Relation(self._connection, self._sql, self._lent, alias, columns=self._columns)

    def select(self, *expressions: str) -> Relation:
        return self._derived(f"SELECT {_listed(expressions)} {self._from()}")

    project = select

    def __getitem__(self, column: str) -> Relation:
        return self.select(identifier(column))

    def filter(self, condition: str) -> Relation:
        conditions = (*self._conditions, f"({condition}\n)")
        sql = f"SELECT * FROM {self._clause} WHERE {' AND '.join(conditions)}"
        if not self._is_join:
            return self._derived(sql)
        return Relation(self._connection, sql, self._lent, self._alias, self._clause, conditions)

    def aggregate(self, aggr_expr: str | Iterable[str], group_expr: str = "") -> Relation:
        """Without `group_expr`, the groups are the expressions that do not aggregate."""
        expressions = _listed([aggr_expr] if isinstance(aggr_expr, str) else aggr_expr)
        return self._derived(f"SELECT {expressions} {self._from()} GROUP BY {group_expr or 'ALL'}")

    def _aggregated(self, function: str, column: str, groups: str) -> Relation:
        return self.aggregate([groups] * bool(groups) + [f"{function}({column})"], groups)

    def count(self, column: str = "*", groups: str = "") -> Relation:
        return self._aggregated("count", column, groups)

    def sum(self, column: str, groups: str = "") -> Relation:
        return self._aggregated("sum", column, groups)

    def avg(self, column: str, groups: str = "") -> Relation:
        return self._aggregated("avg", column, groups)

    mean = avg

    def min(self, column: str, groups: str = "") -> Relation:
        return self._aggregated("min", column, groups)

    def max(self, column: str, groups: str = "") -> Relation:
        return self._aggregated("max", column, groups)

    def median(self, column: str, groups: str = "") -> Relation:
        return self._aggregated("median", column, groups)

    def value_counts(self, column: str) -> Relation:
        return self.count(column, column)

    def order(self, *expressions: str) -> Relation:
        return self._derived(f"SELECT * {self._from()} ORDER BY {_listed(expressions)}")

    sort = order

    def limit(self, n: int, offset: int = 0) -> Relation:
        return self._derived(f"SELECT * {self._from()} LIMIT {n:d} OFFSET {offset:d}")

    def head(self, n: int = 5) -> Relation:
        return self.limit(n)

    def distinct(self) -> Relation:
        return self._derived(f"SELECT DISTINCT * {self._from()}")

    def describe(self) -> Relation:
        """What SUMMARIZE gives: a row for each column."""
        return self._derived(f"SUMMARIZE SELECT * {self._from()}")

    def join(self, other_rel: Relation, condition: str, how: str = "inner") -> Relation:
        """`condition` is an expression, or the names of columns that both sides have."""
        if how.lower() not in _JOINS:
            raise error("invalid_argument", f'"{how}" is no kind of join; they are {", ".join(_JOINS)}')
        names = {name.lower() for name in self._columns}
        is_using = all(part.strip().strip('"').lower() in names for part in condition.split(","))
        kind = how.upper().replace("OUTER", "FULL")
        return self._joined(kind, other_rel, f"{'USING' if is_using else 'ON'} ({condition}\n)")

    def cross(self, other_rel: Relation) -> Relation:
        return self._joined("CROSS", other_rel, "")

    def union(self, union_rel: Relation) -> Relation:
        """These three keep duplicates."""
        return self._combined("UNION", union_rel)

    def intersect(self, other_rel: Relation) -> Relation:
        return self._combined("INTERSECT", other_rel)

    def except_(self, other_rel: Relation) -> Relation:
        return self._combined("EXCEPT", other_rel)

    def query(self, virtual_table_name: str, sql_query: str) -> Relation | Any:
        """Runs SQL in which this relation has that name, unless a table has it."""
        return self._connection._sql(sql_query, None, {virtual_table_name: self})

    # Where its rows go.

    def create(self, table_name: str) -> None:
        self._run(f"CREATE TABLE {self._connection._table_name(table_name)} AS FROM {self._as_table()}")

    to_table = create

    def insert_into(self, table_name: str) -> None:
        self._run(f"INSERT INTO {self._connection._table_name(table_name)} FROM {self._as_table()}")

    def create_view(self, view_name: str, replace: bool = True) -> Relation:
        """The view is temporary if it reads Python's data."""
        self._create_view(view_name, replace, is_temporary=bool(self._lent))
        return self

    to_view = create_view

    def write_parquet(self, file_name: str | os.PathLike[str], **options: object) -> None:
        """The options are those of COPY."""
        self._copy(file_name, "parquet", options)

    to_parquet = write_parquet

    def write_csv(self, file_name: str | os.PathLike[str], **options: object) -> None:
        self._copy(file_name, "csv", options)

    to_csv = write_csv

    def show(self, *, max_rows: int = 20, max_width: int | None = None) -> None:
        from ._display import as_text

        print(as_text(self._preview(max_rows), max_width))

    def __repr__(self) -> str:
        from ._display import as_text

        return as_text(self._preview())

    def _repr_html_(self) -> str:
        from ._display import as_html

        return as_html(self._preview())

    def close(self) -> None:
        """Drops what fetchone() and fetchmany() have left, so that the next fetch starts again."""
        self._result = None

    def _rows_in_turn(self) -> Result:
        self._connection._check_open()
        if self._result is None:
            self._result = self._run(self._sql)
        return self._result

    def _all_rows(self) -> Result:
        result, self._result = self._rows_in_turn(), None
        return result

    def __iter__(self) -> Iterator[Row]:
        result = self._run(self._sql)
        while rows := result.rows(_COUNTED_ROWS):
            yield from rows

    def _run(self, sql: str) -> Result:
        return self._connection._native.execute(sql, None, find_lent)

    def _as_table(self) -> str:
        return f"({self._sql}\n) AS {identifier(self._alias)}"

    def _from(self) -> str:
        return f"FROM {self._clause}" + (f" WHERE {' AND '.join(self._conditions)}" if self._conditions else "")

    def _derived(self, sql: str) -> Relation:
        return Relation(self._connection, sql, self._lent, self._alias)

    def _lent_with(self, other: Relation) -> frozenset[Lent]:
        if not isinstance(other, Relation) or other._connection is not self._connection:
            raise error("invalid_argument", "only relations of one connection can be combined")
        return self._lent | other._lent

    def _combined(self, operator: str, other: Relation) -> Relation:
        lent = self._lent_with(other)
        return Relation(self._connection, f"FROM {self._as_table()} {operator} ALL FROM {other._as_table()}", lent)

    def _joined(self, kind: str, other: Relation, condition: str) -> Relation:
        lent = self._lent_with(other)
        if other._alias.lower() == self._alias.lower():
            raise error("invalid_argument", f'both sides are called "{self._alias}"\nhint: use set_alias()')
        left = self._as_table() if self._conditions else self._clause
        clause = f"{left} {kind} JOIN {other._as_table()} {condition}"
        return Relation(self._connection, f"SELECT * FROM {clause}", lent, self._alias, clause)

    def _create_view(self, name: str, replace: bool, is_temporary: bool) -> None:
        kind = "OR REPLACE " * replace + "TEMPORARY " * is_temporary
        self._run(f"CREATE {kind}VIEW {identifier(name)} AS FROM {self._as_table()}")
        if is_temporary:
            self._connection._views[name.lower()] = self._lent

    def _copy(self, path: str | os.PathLike[str], file_format: str, options: dict[str, object]) -> None:
        parts = [f"FORMAT {file_format}"]
        for name, value in options.items():
            spelled = f"({', '.join(map(identifier, value))})" if isinstance(value, list | tuple) else literal(value)
            parts += [f"{identifier(_COPY_OPTIONS.get(name, name))} {spelled}"] * (value is not None)
        self._run(f"COPY (FROM {self._as_table()}) TO {string(path)} ({', '.join(parts)})")

    def _preview(self, max_rows: int = 20) -> Preview:
        from ._display import Column, Preview

        names = [f"c{column}" for column in range(len(self._columns))]
        casts = ", ".join(f"CAST({name} AS VARCHAR)" for name in names)
        limit = max(_COUNTED_ROWS, max_rows)
        result = self._run(f"SELECT {casts} FROM (FROM {self._as_table()}({', '.join(names)}) LIMIT {limit + 1})")
        rows = result.rows(-1)
        count, gap = len(rows), None
        summary = f"over {limit:,} rows" if count > limit else f"{count:,} row{'s' * (count != 1)}"
        if count > max_rows:
            gap = max_rows if count > limit else (max_rows + 1) // 2
            rows = rows[:gap] + rows[count - (max_rows - gap) :]
            summary += f" ({max_rows} shown)"
        fields = enumerate(zip(self._columns, self._types, strict=True))
        return Preview([Column(name, kind, [row[i] for row in rows]) for i, (name, kind) in fields], gap, summary)
