"""Start-up, signals, threads, fork and exit, each in a process of its own."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading, time, tiercel
ENDLESS = "SELECT sum(hash(range)) FROM range(10000000000000)"
db = tiercel.connect(config={"threads": 4})
def soon(action): threading.Timer(0.1, action).start()
def ctrl_c(): os.kill(os.getpid(), signal.SIGINT)
"""


def output_of(program: str) -> str:
    command = [sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(program)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.strip()


def test_no_data_library_is_imported() -> None:
    program = """
        repr(db.sql("SELECT ?", params=[[1.5]]))
        print({"numpy", "pandas", "polars", "pyarrow"} & set(sys.modules))
    """
    assert output_of(program) == "set()"


def test_pandas_comes_out_without_pyarrow() -> None:
    assert output_of("sys.modules['pyarrow'] = None; print(db.sql('SELECT 1::TEXT AS a').df().a.tolist())") == "['1']"


@pytest.mark.parametrize(
    "statement",
    [
        "db.execute(ENDLESS)",
        "db.executemany(ENDLESS + ' WHERE range > ?', [[0]])",
        "db.sql('FROM range(10000000000000) WHERE range < 3000000 OR hash(range) = 0').fetchall()",
        "db.create_function('f', lambda x: x, [int], int).execute(ENDLESS.replace('hash', 'f'))",
    ],
)
def test_ctrl_c(statement: str) -> None:
    program = f"""
        soon(ctrl_c)
        try:
            {statement}
        except KeyboardInterrupt:
            print(db.in_transaction, db.execute("SELECT 1").fetchall(), signal.set_wakeup_fd(-1))
    """
    assert output_of(program) == "False [(1,)] -1"


def test_other_signals_reach_an_event_loop() -> None:
    program = """
        import asyncio
        async def main():
            arrived = asyncio.Event()
            asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, arrived.set)
            soon(lambda: (os.kill(os.getpid(), signal.SIGUSR1), soon(db.interrupt)))
            try:
                db.execute(ENDLESS)
            except tiercel.InterruptException:
                print(await arrived.wait())
        asyncio.run(main())
    """
    assert output_of(program) == "True"


def test_a_forked_child_has_its_own_default() -> None:
    program = """
        import warnings; warnings.simplefilter("ignore")
        tiercel.sql("CREATE TABLE t AS SELECT 1")
        if os.fork() == 0:
            print(tiercel.sql("CREATE TABLE t AS SELECT 2; FROM t").fetchall())
        else:
            print(os.wait()[1])
    """
    assert output_of(program) == "[(2,)]\n0"


@pytest.mark.parametrize(
    "program",
    [
        "threading.Thread(target=lambda: db.execute(ENDLESS), daemon=True).start(); time.sleep(0.05)",
        """
        def work():
            while True: db.execute("SELECT ?", [1]).fetchall()
        threading.Thread(target=work, daemon=True).start(); time.sleep(0.05)
        """,
        """
        import pyarrow
        db.create_function("f", lambda x: db and x, [int], int)
        db.register("t", pyarrow.table({"a": range(10**6)})).begin()
        reader = db.cursor().execute("SELECT f(range) FROM range(1000000000)").to_arrow_reader()
        db.execute("SELECT f(a) FROM t").fetchone()
        """,
    ],
)
def test_exit_with_open_objects(program: str) -> None:
    assert output_of(program) == ""
