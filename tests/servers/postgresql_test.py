"""postgres_scan() and postgres_query(), against PostgreSQL."""

from __future__ import annotations

import random
import subprocess
import unittest
from decimal import Decimal, localcontext

from harness import (
    ENVIRONMENT,
    SCRATCH,
    failure,
    finish,
    interrupt,
    literal,
    output,
    rows,
    run_tests,
    start_shell,
    wait_until,
)
from real_servers import PostgreSql

SCHEMA = r"""
CREATE TYPE mood AS ENUM ('sad', 'happy');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN price AS numeric(6, 2) CHECK (VALUE > 0);
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE big AS SELECT n AS id, n % 10 AS part, repeat('x', 200) AS pad FROM generate_series(1, 100000) n;
CREATE INDEX ON big (id);
ANALYZE big;
CREATE VIEW big_view AS SELECT * FROM big;
CREATE MATERIALIZED VIEW big_copy AS SELECT * FROM big;
CREATE TABLE parted (LIKE big) PARTITION BY RANGE (part);
CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (8);
CREATE TABLE high PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT * FROM big;
CREATE TABLE tricky (i int2, d numeric(5, 2), n numeric, r real, f float8, day date, at timestamptz, u uuid, yes bool,
    word text COLLATE "en-x-icu", loose text COLLATE any_case, padded char(4), m mood, p pair);
INSERT INTO tricky VALUES
    (-32768, -1.5, 0.1, 0.1, 'NaN', '-infinity', 'infinity', 'ffffffff-0000-0000-0000-000000000000',
        true, 'a', 'a', 'a', 'sad', (NULL, NULL)),
    (0, 0, 0.10000000000000000001, 'NaN', '-0', '0044-03-15 BC', '2024-01-01 00:30+01',
        '00000000-0000-0000-0000-000000000001', false, 'B', 'A', 'a b', 'happy', (1, 'x')),
    (7, 999.99, 'NaN', '-inf', 5e-324, '2024-02-29', '2024-01-01 00:00+00', NULL, NULL, 'é''\%_', 'b', '', NULL, NULL),
    (NULL, NULL, NULL, NULL, NULL, '12345-01-01', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
ALTER ROLE ann SET TimeZone = 'Asia/Tokyo';
ALTER ROLE ann SET DateStyle = 'German, DMY';
"""

# What PostgreSQL is given, and the type and text that Tiercel has.
VALUES = [
    ("true", "BOOLEAN", "true"),
    ("(-32768)::int2", "SMALLINT", "-32768"),
    ("2147483647", "INTEGER", "2147483647"),
    ("'-9223372036854775808'::int8", "BIGINT", "-9223372036854775808"),
    ("4294967295::oid", "UINTEGER", "4294967295"),
    ("1.5::real", "FLOAT", "1.5"),
    ("'-inf'::float8", "DOUBLE", "-inf"),
    ("12.5::price", "DECIMAL(6,2)", "12.50"),
    ("12345::numeric(3, -2)", "DECIMAL(5,0)", "12300"),
    ("0.00123::numeric(3, 5)", "DECIMAL(5,5)", ".00123"),
    ("1 / 3.0", "DOUBLE", "0.3333333333333333"),
    ("1e30::numeric(50)", "DOUBLE", "1e+30"),
    ("'NaN'::numeric", "DOUBLE", "nan"),
    ("'-inf'::numeric", "DOUBLE", "-inf"),
    ("'é'::varchar(3)", "VARCHAR", "é"),
    ("'a'::char(3)", "VARCHAR", "a"),
    (r"'\x00ff'::bytea", "BLOB", r"\x00\xFF"),
    ("date '1999-12-31'", "DATE", "1999-12-31"),
    ("date '-infinity'", "DATE", "-infinity"),
    ("time '24:00'", "TIME", "24:00:00"),
    ("timestamp '1969-12-31 23:59:59.999999'", "TIMESTAMP", "1969-12-31 23:59:59.999999"),
    ("timestamp 'infinity'", "TIMESTAMP", "infinity"),
    ("timestamptz '2024-01-01 00:30+01'", "TIMESTAMP WITH TIME ZONE", "2023-12-31 23:30:00+00"),
    ("interval '14 months -3 days 1.5 seconds'", "INTERVAL", "1 year 2 months -3 days 00:00:01.5"),
    ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("'happy'::mood", "VARCHAR", "happy"),
    ("'{\"a\":  1}'::json", "VARCHAR", '{"a":  1}'),
    ("'{\"a\":  1}'::jsonb", "VARCHAR", '{"a": 1}'),
    ("ARRAY[date '2024-02-29', NULL]", "VARCHAR", "{2024-02-29,NULL}"),
    ("'10.0.0.1'::inet", "VARCHAR", "10.0.0.1"),
    ("(NULL, NULL)::pair", "VARCHAR", "(,)"),
]

FILTERS = r"""
i > 0; i <> 7; i IN (7, -32768, 99999); i < -99999; d >= -1.499; d = 999.99; n = 0.1; n > 0.1; r = 0.1;
r = 0.1::FLOAT; r > 1e30; f > 0; f = 0; f < 'NaN'::DOUBLE; f = 'NaN'::DOUBLE; day < '0001-01-01';
day > '2024-02-28'; day = '-infinity'; "at" >= TIMESTAMPTZ '2024-01-01 00:00:00+00';
u > '80000000-0000-0000-0000-000000000000'; yes; NOT yes; word < 'a'; word > 'B'; word <= 'a'; word = 'é''\%_';
word LIKE '%\%'; word NOT LIKE 'a%'; word = 'a' || chr(0); loose = 'a'; loose <> 'a'; loose LIKE 'a%';
padded = 'a'; padded <> 'a '; m > 'i'; m = 'none'; p IS NULL; p IS NOT NULL
"""

TOTALS = "SET threads = 4; SELECT count(*), sum(id), sum(part) FROM "
BIG_TOTALS = [["100000", "5000050000", "450000"]]


class Scans(unittest.TestCase):
    server: PostgreSql

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = PostgreSql()
        cls.server.run(SCHEMA)
        # So that no mistake leads to another server.
        ENVIRONMENT.update(PGHOSTADDR="127.0.0.1", PGPORT=str(cls.server.port))

    def setUp(self) -> None:
        self.log_start = self.server.log.stat().st_size

    def copies(self) -> list[str]:
        return [
            line for line in self.server.log.read_bytes()[self.log_start :].decode().splitlines() if "COPY (" in line
        ]

    def scan(self, table: str, options: str = "") -> str:
        return f"postgres_scan('{self.server.dsn} {options}', 'public', {literal(table)})"

    def query(self, sql: str) -> str:
        return f"postgres_query('{self.server.dsn}', {literal(sql)})"

    def test_types(self) -> None:
        given = ", ".join(f"{value} AS v{i}" for i, (value, _, _) in enumerate(VALUES))
        self.server.run(f"CREATE TABLE types AS SELECT {given}; INSERT INTO types DEFAULT VALUES")
        described = rows(f"DESCRIBE FROM {self.scan('types')}")
        self.assertEqual([row[1] for row in described], [kind for _, kind, _ in VALUES])
        self.assertEqual(rows(f"FROM {self.scan('types')}"), [[text for _, _, text in VALUES], [""] * len(VALUES)])

    def test_numerics_of_every_shape(self) -> None:
        chance = random.Random(1)
        expected: list[Decimal] = []
        script = ""
        for precision in range(1, 39):
            scale = chance.randint(0, precision)
            digits = [
                10**precision - 1,
                0,
                1,
                10 ** (precision - 1),
                *(chance.randrange(10**precision) for _ in range(6)),
            ]
            numbers = [Decimal(f"{chance.choice('+-')}{number}e-{scale}") for number in digits]
            expected += numbers
            values = ", ".join(f"('{number}'::numeric({precision}, {scale}))" for number in numbers)
            script += f"UNION ALL SELECT column1::VARCHAR FROM {self.query('VALUES ' + values)} "
        self.assertCountEqual([Decimal(row[0]) for row in rows(script.removeprefix("UNION ALL"))], expected)
        with localcontext(prec=60):
            plain = [number.scaleb(-3) for number in expected if abs(number) < 10**15]
        read = rows("FROM " + self.query("VALUES " + ", ".join(f"({number}::numeric)" for number in plain)))
        self.assertEqual([float(row[0]) for row in read], [float(number) for number in plain])

    def test_a_value_that_does_not_fit_is_an_error(self) -> None:
        for value in ("'NaN'::numeric(5, 2)", "12345678901234567891::numeric", "1e400", "timestamp '294276-01-01'"):
            self.assertIn('column "v" has a value', failure("FROM " + self.query(f"SELECT {value} AS v")))

    def test_filters_give_the_same_rows_on_either_side(self) -> None:
        conditions = [condition.strip() for condition in FILTERS.split(";")]
        script = "".join(f"SELECT {literal(test)}, day FROM {{0}} WHERE {test};" for test in conditions)
        local = rows(f"CREATE TABLE t AS FROM {self.scan('tricky')};" + script.replace("{0}", "t"))
        self.assertEqual(rows(script.replace("{0}", self.scan("tricky"))), local)
        self.assertGreater(sum("WHERE" in copy for copy in self.copies()), len(conditions) * 3 // 4)

    def test_only_wanted_columns_and_rows_are_asked_for_and_an_index_is_used(self) -> None:
        self.assertEqual(rows(f"SELECT part FROM {self.scan('big')} WHERE id = 12345"), [["5"]])
        (copy,) = self.copies()
        self.assertRegex(copy, r"SELECT c., c. FROM .* WHERE c1 = '12345'\)")

    def test_tables_are_read_in_ranges_and_views_in_one_piece(self) -> None:
        for table, is_cut in (("big", True), ("parted", True), ("big_copy", True), ("big_view", False)):
            self.setUp()
            self.assertEqual(rows(TOTALS + self.scan(table)), BIG_TOTALS)
            self.assertEqual(len(self.copies()) > 1, is_cut, table)
        self.assertEqual(rows(f"SELECT count(*) FROM {self.scan('big')}"), [["100000"]])
        self.assertEqual(rows(f"SELECT count(*) FROM {self.scan('big_view')} WHERE part = 11"), [["0"]])

    def test_a_query_keeps_its_order_and_an_export_reads_back(self) -> None:
        ordered = rows(
            f"SET threads = 4; SELECT id FROM {self.query('SELECT id, id FROM big ORDER BY 1 DESC; -- end')}"
        )
        self.assertTrue(ordered == [[str(n)] for n in range(100_000, 0, -1)])
        output(f"COPY (FROM {self.scan('big')}) TO '{SCRATCH}/big.arrow'")
        self.assertEqual(rows(f"{TOTALS} '{SCRATCH}/big.arrow'"), BIG_TOTALS)

    def test_workers_share_one_snapshot(self) -> None:
        self.server.run("CREATE TABLE moving AS SELECT * FROM big")
        with subprocess.Popen(self.server.psql_command(), stdin=subprocess.PIPE, text=True, env=ENVIRONMENT) as holder:
            assert holder.stdin is not None
            holder.stdin.write("DO $$ BEGIN PERFORM pg_advisory_lock(1); END $$;\n")
            holder.stdin.flush()
            wait_until(
                lambda: self.server.run("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == "1", "the lock"
            )
            # It is bound after the scan, and runs before it.
            gate = f"(SELECT n FROM {self.query('SELECT 0 AS n FROM pg_advisory_lock(1)')})"
            shell = start_shell(f"{TOTALS} {self.scan('moving')} WHERE part >= {gate}")
            wait_until(lambda: self.server.run("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1", "the wait")
            self.server.run("UPDATE moving SET id = 0 WHERE id % 50 = 0")
        self.assertEqual(finish(shell), (",".join(BIG_TOTALS[0]) + "\n", ""))

    def test_workers_take_turns_if_the_server_refuses_more_connections(self) -> None:
        self.server.run("CREATE ROLE bob LOGIN PASSWORD 'hunter2' CONNECTION LIMIT 1; GRANT SELECT ON big TO bob")
        self.assertEqual(rows(TOTALS + self.scan("big", "user=bob")), BIG_TOTALS)

    def test_the_right_to_read_the_wanted_columns_is_enough(self) -> None:
        self.server.run("CREATE ROLE eve LOGIN PASSWORD 'hunter2'; GRANT SELECT (id, part) ON big TO eve")
        self.assertEqual(rows(TOTALS + self.scan("big", "user=eve")), BIG_TOTALS)

    def test_a_standby_is_read_in_ranges(self) -> None:
        standby = PostgreSql(self.server)
        self.assertEqual(rows(f"{TOTALS} postgres_scan('{standby.dsn}', 'public', 'big')"), BIG_TOTALS)
        self.assertIn("ctid >=", standby.log.read_text())

    def test_names_stay_names_and_queries_only_read(self) -> None:
        name = "a\"; DROP TABLE big; --'\\ É"
        quoted = '"' + name.replace('"', '""') + '"'
        self.server.run(f"CREATE TABLE {quoted} AS SELECT 1 AS {quoted}")
        self.assertEqual(rows(f"SELECT {quoted} FROM {self.scan(name)} WHERE {quoted} = 1"), [["1"]])
        self.server.run("CREATE SEQUENCE counter")
        self.assertIn("read-only", failure("FROM " + self.query("SELECT nextval('counter')")))
        for sql in ("SELECT 1; DROP TABLE big", "SELECT 1) AS a, (SELECT 2", "DELETE FROM big RETURNING id", ""):
            self.assertIn("PostgreSQL", failure(f"FROM {self.query(sql)}"))
        self.assertIn("zero bytes", failure(f"FROM postgres_scan('{self.server.dsn}', 'public', 'big' || chr(0))"))

    def test_failures_are_reported_and_a_wait_is_interrupted(self) -> None:
        self.assertIn('"public.none" does not exist', failure(f"FROM {self.scan('none')}"))
        self.assertIn("division by zero", failure(f"FROM {self.query('SELECT 1 / (id - 90000) FROM big')}"))
        self.assertIn("terminating", failure(f"FROM {self.query('SELECT pg_terminate_backend(pg_backend_pid())')}"))
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        error = interrupt(f"FROM {self.query('SELECT pg_sleep(3600)')}", lambda: self.server.run(sleeping) == "1")
        self.assertIn("interrupted", error)
        wait_until(lambda: self.server.run(sleeping) == "0", "the server to stop the query")

    def test_the_password_is_never_shown_or_stored(self) -> None:
        at = f"127.0.0.1:{self.server.port}/postgres"
        self.assertEqual(rows(f"FROM postgres_query('postgresql://ann:hunter2@{at}', 'SELECT 1')"), [["1"]])
        wrong = [f"{self.server.dsn}x", f"{self.server.address} password='a hunter2", f"{self.server.dsn} oops"]
        wrong += [
            f"postgresql://ann:{password}@{at}"
            for password in ("a@hunter2", "hunter2/a", "hunter2%zz", f"{self.server.port}/hunter2")
        ]
        shown = [failure(f"FROM postgres_scan(\n{literal(dsn)},\n'public', 'big')") for dsn in wrong]
        shown += [output(f"EXPLAIN ANALYZE FROM {self.scan('tricky')}, {self.query('SELECT 1')}")]
        shown += [failure(f"CREATE VIEW v AS FROM {self.scan('big')}")]
        for text in shown:
            self.assertNotIn("hunter2", text)
        view = f"CREATE VIEW v AS FROM postgres_scan('{self.server.address}', 'public', 'big');"
        self.assertEqual(rows(f"{view} {TOTALS} v", PGPASSWORD="hunter2"), BIG_TOTALS)


if __name__ == "__main__":
    run_tests(PostgreSql.programs)
