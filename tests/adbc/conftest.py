"""The driver under test is the library that TIERCEL_LIBRARY names."""
# mypy: allow-untyped-decorators

import os
from collections.abc import Iterator
from typing import Any

import pytest
from adbc_driver_manager import dbapi


@pytest.fixture
def library() -> str:
    return os.environ["TIERCEL_LIBRARY"]


@pytest.fixture
def connection(library: str) -> Iterator[Any]:
    with dbapi.connect(driver=library, autocommit=True) as opened:
        yield opened


@pytest.fixture
def cursor(connection: Any) -> Iterator[Any]:
    with connection.cursor() as opened:
        yield opened
