"""Writes TPC-H's tables as Parquet, and its queries. Usage: generate_tpch.py SCALE FOLDER

It runs in an environment of its own, with the packages of generator-requirements.txt.
"""

import sys
from pathlib import Path

import duckdb


def main(scale: float, folder: Path) -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute("SET enable_progress_bar = false")
    database.execute(f"CALL dbgen(sf = {scale})")
    for (table,) in database.execute("SHOW TABLES").fetchall():
        database.table(table).write_parquet(str(folder / f"{table}.parquet"))
    queries = database.execute("FROM tpch_queries()").fetchall()
    (folder / "queries.sql").write_text("".join(f"-- query: q{number:02}\n{text}\n" for number, text in queries))


if __name__ == "__main__":
    main(float(sys.argv[1]), Path(sys.argv[2]))
