"""Runs the shell, and finds the servers, with nothing of the user's proxies, credentials or settings."""

from __future__ import annotations

import atexit
import csv
import io
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

SHELL = os.environ.get("TIERCEL_SHELL", "build/release/tiercel")
TIMEOUT_SECONDS = 120
SKIPPED = 77  # As ctest is told.

SCRATCH = Path(tempfile.mkdtemp(prefix="tiercel_servers_"))
SCRATCH.chmod(0o711)  # Servers that root starts run as other users.
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("AWS_", "PG", "WEED_", "OTEL_")) and not name.lower().endswith("_proxy")
} | {"HOME": str(SCRATCH), "LC_ALL": "C.UTF-8"}


class MissingServerError(Exception):
    pass


def find_program(name: str, *folders: Path) -> Path:
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")]))
    if found is None:
        raise MissingServerError(f"{name} is not installed")
    return Path(found)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def start_shell(sql: str, **environment: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [SHELL, "-csv", "-noheader", "-c", sql],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=ENVIRONMENT | environment,
    )


def finish(shell: subprocess.Popen[str]) -> tuple[str, str]:
    try:
        return shell.communicate(timeout=TIMEOUT_SECONDS)
    finally:
        shell.kill()


def output(sql: str, **environment: str) -> str:
    shell = start_shell(sql, **environment)
    printed, error = finish(shell)
    assert shell.returncode == 0, error
    return printed


def rows(sql: str, **environment: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(output(sql, **environment), newline="")))


def failure(sql: str, **environment: str) -> str:
    shell = start_shell(sql, **environment)
    printed, error = finish(shell)
    assert shell.returncode == 1, f"status {shell.returncode}: {printed}{error}"
    return error


def interrupt(sql: str, is_waiting: Callable[[], object]) -> str:
    """The error of a statement that is interrupted while it waits for a server that never answers."""
    shell = start_shell("SET http_timeout = 3600; " + sql)
    wait_until(lambda: is_waiting() or shell.poll() is not None, "the statement to wait")
    shell.send_signal(signal.SIGINT)
    return finish(shell)[1]


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def run_tests(find_servers: Callable[[], object]) -> None:
    try:
        find_servers()
    except MissingServerError as missing:
        print(missing)
        sys.exit(1 if os.environ.get("TIERCEL_REQUIRE_SERVERS") else SKIPPED)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the servers are stopped.
    unittest.main()
