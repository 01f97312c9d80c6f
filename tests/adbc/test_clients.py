"""pandas, Polars and the manual's examples."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pytest
from adbc_driver_manager import dbapi


def test_pandas(library: str) -> None:
    frame = pd.DataFrame({"id": [1, 2], "name": ["a", None], "at": pd.to_datetime(["2024-01-02 03:04", None])})
    with dbapi.connect(driver=library) as connection:
        assert frame.to_sql("my table", connection, index=False) == 2
        with pytest.raises(ValueError, match="already exists"):
            frame.to_sql("my table", connection, index=False)
        frame.to_sql("my table", connection, index=False, if_exists="append")
        assert pd.read_sql('SELECT count(*) AS n FROM "my table"', connection)["n"].tolist() == [4]
        frame.to_sql("my table", connection, index=False, if_exists="replace")
        pd.testing.assert_frame_equal(pd.read_sql("my table", connection), frame)


def test_polars(library: str) -> None:
    frame = pl.DataFrame({"id": [1, 2], "name": ["a name that is not short", None], "tags": [["x"], []]})
    with dbapi.connect(driver=library) as connection:
        for mode, total in (("append", 2), ("append", 4), ("replace", 2)):
            assert frame.write_database("t", connection, engine="adbc", if_table_exists=mode) == 2
            assert pl.read_database("SELECT count(*) FROM t", connection).item() == total
        assert pl.read_database("FROM t", connection).equals(frame)


def test_the_manual(library: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    text = (Path(__file__).parents[2] / "docs/adbc.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    names: dict[str, Any] = {}
    for example in examples:
        exec(example.replace('"libtiercel.so"', repr(library)), names)
