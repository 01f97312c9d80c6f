"""What ./dev lint runs, on the files given or on all that git does not ignore."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from includes import ROOT, layer_violations
from tidy import run_clang_tidy

Check = Callable[[list[Path]], bool]


def tool(*command: str) -> Check:
    return lambda files: subprocess.run([*command, *files], cwd=ROOT, check=False).returncode == 0


def check_layers(files: list[Path]) -> bool:
    violations = [violation for file in files for violation in layer_violations(file)]
    for violation in violations:
        print(violation)
    return not violations


def all_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return [Path(name) for name in sorted(names) if (ROOT / name).is_file()]


def main() -> int:
    files = [Path(name).resolve().relative_to(ROOT) for name in sys.argv[1:]] or all_files()
    c_family = [file for file in files if file.suffix in (".h", ".hpp", ".c", ".cpp")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    checks: list[tuple[str, Check, list[Path]]] = [
        ("clang-format", tool("clang-format-19", "--dry-run", "--Werror"), c_family),
        ("layers", check_layers, c_family),
        ("ruff check", tool(sys.executable, "-m", "ruff", "check", "--quiet"), python),
        ("ruff format", tool(sys.executable, "-m", "ruff", "format", "--quiet", "--diff"), python),
        ("mypy", tool(sys.executable, "-m", "mypy", "--no-error-summary"), python),
        ("clang-tidy", run_clang_tidy, c_family),
    ]
    failed = [name for name, check, subjects in checks if subjects and not check(subjects)]
    print(f"lint: {', '.join(failed)} failed" if failed else "lint: clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
