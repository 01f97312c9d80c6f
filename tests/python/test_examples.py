"""Runs the Python examples of each page in turn. A comment that starts with an arrow is what its line prints."""

import re
from pathlib import Path

import pytest

import tiercel

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_examples(
    page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    program = "".join(EXAMPLE.findall((ROOT / page).read_text()))
    exec(program, {})
    tiercel.default_connection().close()
    expected = re.findall(r"# → (.*)", program)
    assert expected
    assert [line for line in capsys.readouterr().out.splitlines() if line in expected] == expected
