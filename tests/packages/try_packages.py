"""Installs Tiercel outside the checkout by each route, and runs a grouping over a Parquet file with each."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONSUMER = Path(__file__).resolve().parent / "consumer"
QUERY = (
    "COPY (SELECT range % 2 AS k, range AS v FROM range(10)) TO 'numbers.parquet';"
    "SELECT k || ':' || sum(v) AS total FROM 'numbers.parquet' GROUP BY k ORDER BY k"
)
ANSWER = ["0:20", "1:25"]
PYTHON_PROGRAM = "import sys, tiercel\nfor (total,) in tiercel.sql(sys.argv[1]).fetchall(): print(total)"

Command = list[str | Path]


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in ("LD_LIBRARY_PATH", "PYTHONPATH")}
    process = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{process.stdout}{process.stderr}")
    return process.stdout


def expect(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


@dataclass(frozen=True)
class Trial:
    build: Path
    scratch: Path
    packages: Path

    def compiler(self) -> str:
        """The same one as the build's, so that ccache serves a second build."""
        return (self.build / "CMakeCache.txt").read_text().split("\nCMAKE_CXX_COMPILER:")[1].split()[0].split("=")[1]

    def git_repository(self) -> str:
        """The URL of a repository with the files as they are now, committed or not."""
        folder = self.scratch / "repository"
        git: Command = ["git", "--git-dir", folder, "--work-tree", ROOT, "-c", "user.name=a", "-c", "user.email=a@b"]
        run("git", "init", "--bare", "--initial-branch=main", folder)
        run(*git, "add", "--all", cwd=ROOT)
        run(*git, "commit", "--no-gpg-sign", "--message=Snapshot", cwd=ROOT)
        return folder.as_uri()

    def pip_install(self, *arguments: str | Path) -> list[Command]:
        python = self.scratch / "environment/bin/python"
        run(sys.executable, "-m", "venv", "--without-pip", python.parents[1])
        run(sys.executable, "-m", "pip", "--python", python, "install", *arguments, CXX=self.compiler())
        return [[python, "-c", PYTHON_PROGRAM]]


SAME_FLAGS = "TIERCEL_WARNINGS_AS_ERRORS=ON"  # As the release preset has them, for ccache.


def use_prefix(trial: Trial, prefix: Path) -> list[Command]:
    programs = trial.scratch / "programs"
    run("cmake", "-G", "Ninja", "-S", CONSUMER, "-B", programs, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", programs)
    libraries = next(prefix.rglob("libtiercel.so")).parent

    def compile_with(name: str, *options: str, library: str = "-ltiercel") -> Command:
        flags = run("pkg-config", "--cflags", "--libs", *options, "tiercel", PKG_CONFIG_PATH=f"{libraries}/pkgconfig")
        words = [library if word == "-ltiercel" else word for word in shlex.split(flags)]
        run("cc", CONSUMER / "group.c", "-o", programs / name, *words, f"-Wl,-rpath,{libraries}")
        return [programs / name]

    expect("[libtiercel.so.0." in run("readelf", "--dynamic", programs / "with_shared"), "the soname has no version")
    return [
        [programs / "with_shared"],
        [programs / "with_static"],
        compile_with("with_pkg_config"),
        compile_with("with_static_pkg_config", "--static", library="-l:libtiercel.a"),
        [prefix / "bin/tiercel", "-csv", "-c"],
    ]


def prefix(trial: Trial) -> list[Command]:
    run("cmake", "--install", trial.build, "--prefix", trial.scratch / "first")
    return use_prefix(trial, (trial.scratch / "first").rename(trial.scratch / "moved"))


def debian(trial: Trial) -> list[Command]:
    run("cpack", "--config", trial.build / "CPackConfig.cmake", "-B", trial.scratch)
    package = shutil.copy(next(trial.scratch.glob("*.deb")), trial.packages)
    depends = run("dpkg-deb", "--field", package, "Depends")
    expect("libtbb" in depends and "libcurl" not in depends and "libpq" not in depends, f"it depends on {depends}")
    run("dpkg-deb", "--extract", package, trial.scratch / "root")
    return use_prefix(trial, trial.scratch / "root/usr")


def wheel(trial: Trial) -> list[Command]:
    options = ["--no-build-isolation", f"-Ccmake.define.{SAME_FLAGS}", "--wheel-dir", str(trial.scratch)]
    run(sys.executable, "-m", "pip", "wheel", *options, ROOT, CXX=trial.compiler())
    tools = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    run("auditwheel", "repair", next(trial.scratch.glob("*.whl")), cwd=trial.scratch, PATH=tools)
    package = shutil.copy(next(trial.scratch.glob("wheelhouse/*.whl")), trial.packages)
    commands = trial.pip_install("--no-index", package)
    bundled = " ".join(path.name for path in trial.scratch.glob("environment/lib/*/*/tiercel.libs/*"))
    expect("libtbb" in bundled and "libcurl" not in bundled and "libpq" not in bundled, f"it bundles {bundled}")
    return commands


def cmake_git(trial: Trial) -> list[Command]:
    configure: Command = ["cmake", "-G", "Ninja", "-S", CONSUMER, f"-DTIERCEL_URL={trial.git_repository()}"]
    configure += [f"-D{SAME_FLAGS}", "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_CXX_COMPILER={trial.compiler()}"]
    run(*configure, "-B", trial.scratch / "fetch")
    # ccache knows a source by its path from the build folder, so what was fetched is built two folders below itself.
    source = trial.scratch / "fetch/_deps/tiercel-src"
    programs = source / "build/consumer"
    run(*configure, "-B", programs, f"-DFETCHCONTENT_SOURCE_DIR_TIERCEL={source}")
    run("cmake", "--build", programs, "--parallel", str(len(os.sched_getaffinity(0))))
    return [[programs / "with_shared"], [programs / "with_static"]]


def pip_git(trial: Trial) -> list[Command]:
    return trial.pip_install(f"-Ccmake.define.{SAME_FLAGS}", f"git+{trial.git_repository()}")


ROUTES: dict[str, Callable[[Trial], list[Command]]] = {
    route.__name__: route for route in (prefix, debian, wheel, cmake_git, pip_git)
}


@contextmanager
def hidden(folder: Path) -> Iterator[None]:
    elsewhere = folder.rename(folder.with_name(folder.name + ".hidden"))
    try:
        yield
    finally:
        elsewhere.rename(folder)


def check_answer(command: Command, scratch: Path) -> None:
    """The loader lists each path that it tries, and none may be in the checkout."""
    output = run(*command, QUERY, cwd=scratch, LD_DEBUG="libs", LD_DEBUG_OUTPUT=str(scratch / "loader"))
    expect(output.split()[-2:] == ANSWER, f"{command[0]} printed {output}")
    for log in scratch.glob("loader.*"):
        expect(f"{ROOT}/" not in log.read_text(), f"{command[0]} looks for libraries in the checkout")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("routes", nargs="*", metavar="ROUTE", help=f"of {', '.join(ROUTES)}; all by default")
    parser.add_argument("--keep", type=Path, help="a folder for the Debian package and the wheel")
    parser.add_argument("--hide-build", action="store_true", help="rename the build folder while the programs run")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.routes) - set(ROUTES):
        parser.error(f"there is no route {', '.join(unknown)}")
    for name in arguments.routes or ROUTES:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="tiercel-package-") as folder:
            trial = Trial(arguments.build.resolve(), Path(folder), (arguments.keep or Path(folder, "kept")).resolve())
            trial.packages.mkdir(parents=True, exist_ok=True)
            commands = ROUTES[name](trial)
            with hidden(trial.build) if arguments.hide_build else nullcontext():
                for command in commands:
                    check_answer(command, trial.scratch)
        print(f"{name}: the right answer from {len(commands)} program(s), {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
