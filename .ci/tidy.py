"""Runs clang-tidy, and remembers the files that passed by everything that the verdict depends on."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import ROOT, with_all_includes

BUILD = ROOT / "build/release"
# The flags are GCC's, and the build is what enforces its warnings.
COMMAND = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error"]


def _compile_commands() -> dict[Path, str]:
    """The checkout's own path is left out, so that every checkout shares one cache."""
    return {
        Path(entry["file"]).resolve().relative_to(ROOT): entry["command"].replace(str(BUILD), "").replace(str(ROOT), "")
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if Path(entry["file"]).resolve().is_relative_to(ROOT)
    }


def _fingerprint(file: Path, tools: str) -> str:
    digest = hashlib.sha256(tools.encode())
    for path in [Path(".clang-tidy"), *sorted(with_all_includes(file))]:
        digest.update(f"\0{path}\0".encode() + (ROOT / path).read_bytes())
    return digest.hexdigest()


def run_clang_tidy(files: list[Path]) -> bool:
    """A header is checked through the sources that include it."""
    passed = Path(os.environ["TIERCEL_CACHE"], "clang-tidy")
    passed.mkdir(parents=True, exist_ok=True)
    commands = _compile_commands()
    version = subprocess.check_output([COMMAND[0], "--version"], text=True).splitlines()[0]

    def check(file: Path) -> bool:
        marker = passed / _fingerprint(file, f"{version} {COMMAND} {commands.get(file)}")
        if marker.exists():
            return True
        process = subprocess.run([*COMMAND, "-p", BUILD, ROOT / file], capture_output=True, text=True, check=False)
        if process.returncode != 0:
            print(process.stdout + process.stderr, flush=True)
            return False
        marker.touch()
        print(f"clang-tidy: {file}", flush=True)
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, [file for file in files if file.suffix in (".c", ".cpp")]))
    return all(verdicts)
