"""What a 1% filter fetches of sorted remote data, by nginx's log, and an export from PostgreSQL against psql's."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import ENVIRONMENT, SCRATCH, SHELL, output, rows
from real_servers import Nginx, PostgreSql

EVENTS = """SELECT range AS id, TIMESTAMP '2024-01-01' + to_seconds(range) AS time, hash(range) % 1000003 AS customer,
    'kind ' || hash(range + 1) % 7 AS kind, (hash(range + 2) % 100000 / 100)::DECIMAL(9, 2) AS amount,
    hash(range + 3) / 1e19 AS score FROM range({})"""

# The columns of each table, and some totals that PostgreSQL and Tiercel print alike.
TABLES = {
    "orders": (
        """n::bigint AS id, (random() * 1e6)::int AS customer, (random() * 1000)::numeric(12, 2) AS amount,
        random() AS score, date '2020-01-01' + n % 1500 AS day, timestamp '2020-01-01' + n * interval '1.5 s' AS placed,
        n % 3 = 0 AS paid, 'state ' || n % 5 AS state, md5(n::text) AS note""",
        "count(*), sum(amount), max(placed), max(note)",
    ),
    "readings": (
        """timestamptz '2020-01-01' + n * interval '1.5 s' AS time, n % 1000 AS sensor, random() * 180 AS latitude,
        random() * 360 AS longitude, random() * 40 AS celsius""",
        "count(*), sum(sensor), max(celsius)",
    ),
}


def count_fetched(row_count: int) -> bool:
    nginx = Nginx()
    output(f"""ATTACH '{nginx.root}/events.db' AS e; CREATE TABLE e.events AS {EVENTS.format(row_count)};
        COPY e.events TO '{nginx.root}/events.parquet'""")
    first = row_count // 2
    condition = f"WHERE id >= {first} AND id < {first + row_count // 100}"
    print(f"1% of {row_count:,} rows")
    print(f"{'file':16}{'columns':>8}{'file MB':>9}{'fetched':>9}{'row groups':>12}{'requests':>10}")
    is_met = True
    for name, opening, table in (
        ("events.db", "ATTACH '{}/events.db';", "events.events"),
        ("events.parquet", "", "'{}/events.parquet'"),
    ):
        for columns, selected in (
            (6, "max(time), max(customer), max(kind), max(amount), max(score)"),
            (3, "max(kind), max(score)"),
        ):
            query = f"SELECT {selected} FROM {table} {condition}"
            plan = output(f"{opening} EXPLAIN ANALYZE {query}".format(nginx.root, nginx.root))
            group_count = int(re.findall(r"Row Groups: (\d+)/", plan)[0])
            nginx.take_requests()
            assert rows((opening + query).format(nginx.url)) == rows((opening + query).format(nginx.root))
            requests = nginx.take_requests()
            size = (nginx.root / name).stat().st_size
            share = sum(request.sent_bytes for request in requests) / size
            print(f"{name:16}{columns:8}{size / 1e6:9.0f}{share:9.2%}{group_count:12}{len(requests):10}")
            is_met &= share < 0.03 and len(requests) <= 4 + 2 * group_count
    return is_met


def seconds_of(command: list[str | Path]) -> float:
    """No command pays for replacing or flushing what an earlier one wrote."""
    for file in SCRATCH.glob("export.*"):
        file.unlink()
    os.sync()
    start = time.perf_counter()
    subprocess.run(command, env=ENVIRONMENT, check=True)
    return time.perf_counter() - start


def time_export(server: PostgreSql, table: str, row_count: int, runs: int) -> bool:
    columns, totals = TABLES[table]
    server.run(f"CREATE TABLE {table} AS SELECT {columns} FROM generate_series(1, {row_count}) n")
    server.run(f"VACUUM (FREEZE, ANALYZE) {table}; CHECKPOINT")
    commands: list[list[str | Path]] = [
        [*server.psql_command(), "-c", f"\\copy {table} TO '{SCRATCH}/export.csv' CSV"],
        [SHELL, "-c", f"COPY (FROM postgres_scan('{server.dsn}', 'public', '{table}')) TO '{SCRATCH}/export.arrow'"],
        [*server.psql_command(), "-c", f"COPY {table} TO '/dev/null' (FORMAT binary)"],
    ]
    times = [[seconds_of(command) for command in commands] for _ in range(runs)]
    seconds_of(commands[1])
    exported = rows(f"SELECT {totals} FROM '{SCRATCH}/export.arrow'")[0]
    assert "|".join(exported) == server.run(f"SELECT {totals} FROM {table}")
    psql, tiercel, encoding = (min(run[i] for run in times) for i in range(len(commands)))
    print(f"{table:10}{psql:13.2f}{tiercel:18.2f}{psql / tiercel:7.2f}{encoding:22.2f}")
    return psql >= 2 * tiercel


def time_exports(row_count: int, runs: int) -> bool:
    server = PostgreSql()
    print(f"Seconds to export {row_count:,} rows of PostgreSQL")
    print(f"{'table':10}{'psql to CSV':>13}{'Tiercel to Arrow':>18}{'ratio':>7}{'server encoding alone':>22}")
    results = [time_export(server, table, row_count, runs) for table in TABLES]
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("http", "postgresql"))
    parser.add_argument("--http-rows", type=int, default=20_000_000)
    parser.add_argument("--postgresql-rows", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    results = [
        options.only == "postgresql" or count_fetched(options.http_rows),
        options.only == "http" or time_exports(options.postgresql_rows, options.runs),
    ]
    sys.exit(0 if all(results) else "a target was missed")


if __name__ == "__main__":
    main()
