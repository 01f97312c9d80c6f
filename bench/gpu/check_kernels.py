"""check_kernels.py LIBRARY: runs the benchmark's queries on small tables; the device must agree with the CPU.

On the stand-in with TIERCEL_STANDIN_SOURCES, it leaves their kernels for compile_kernels.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from client import Database
from run import fill_in, race_query

SCALE = 0.01


def main() -> bool:
    database = Database(Path(sys.argv[1]))
    database.rows("SET gpu = 'off'")
    for statement in fill_in("tables.sql", SCALE):
        database.rows(statement)
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        options = argparse.Namespace(runs=1, output=Path(folder))
        for number, sql in enumerate(fill_in("queries.sql", SCALE), 1):
            if problem := race_query(database, number, sql, options)[1]:
                print(f"query {number}: {problem}")
                passed = False
    database.close()
    return passed


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
