from collections.abc import Iterator

import pytest

import tiercel


@pytest.fixture
def db() -> Iterator[tiercel.Connection]:
    with tiercel.connect(config={"threads": 4}) as connection:
        yield connection
