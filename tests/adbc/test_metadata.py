"""What the driver says of itself and of the catalog."""
# mypy: allow-untyped-decorators

from typing import Any

import adbc_driver_manager as adbc
import pyarrow as pa
import pytest


@pytest.fixture(autouse=True)
def catalog(cursor: Any) -> None:
    cursor.executescript("""
        CREATE SCHEMA empty;
        CREATE TABLE parent ("a, b" INTEGER, c VARCHAR DEFAULT 'x', PRIMARY KEY ("a, b", c));
        CREATE TABLE child (p INTEGER, q VARCHAR, price DECIMAL(9, 2) NOT NULL CHECK (price > 0),
                            FOREIGN KEY (p, q) REFERENCES parent ("a, b", c));
        CREATE VIEW prices AS SELECT price FROM child""")


def schemas(connection: Any, **filters: Any) -> Any:
    objects = connection.adbc_get_objects(catalog_filter="mem%", **filters).read_all()
    objects.validate(full=True)
    (found,) = objects.to_pylist()
    assert found["catalog_name"] == "memory"
    return found["catalog_db_schemas"]


def tables(connection: Any, **filters: Any) -> dict[str, Any]:
    (main,) = schemas(connection, db_schema_filter="main", **filters)
    return {table["table_name"]: table for table in main["db_schema_tables"]}


def test_info(connection: Any) -> None:
    info = connection.adbc_get_info()
    assert (info["vendor_name"], info["driver_adbc_version"]) == ("Tiercel", 1_001_000)
    some = pa.RecordBatchReader.from_stream(connection.adbc_connection.get_info([3, 100, 77777])).read_all()
    some.validate(full=True)
    assert some.to_pydict() == {"info_name": [3, 100], "info_value": [True, "Tiercel ADBC Driver"]}
    assert some.schema.field("info_value").type.mode == "dense"
    assert not some.schema.field("info_name").nullable


def test_depths(connection: Any) -> None:
    assert schemas(connection, depth="catalogs") is None
    assert schemas(connection, depth="db_schemas") == [
        {"db_schema_name": "empty", "db_schema_tables": None},
        {"db_schema_name": "main", "db_schema_tables": None},
    ]
    assert schemas(connection, depth="tables")[0]["db_schema_tables"] == []
    view = {"table_name": "prices", "table_type": "VIEW", "table_columns": None, "table_constraints": None}
    assert tables(connection, depth="tables")["prices"] == view
    depths = ("catalogs", "db_schemas", "tables", "all")
    assert len({connection.adbc_get_objects(depth=depth).schema for depth in depths}) == 1


def test_filters(connection: Any) -> None:
    assert list(tables(connection, table_name_filter="p%")) == ["parent", "prices"]
    assert list(tables(connection, table_types_filter=["BASE TABLE", "') OR ('"])) == ["child", "parent"]
    assert tables(connection, table_name_filter="' OR ''='") == {}
    assert schemas(connection, db_schema_filter="") == []
    found = tables(connection, column_name_filter="_")
    assert [column["column_name"] for column in found["child"]["table_columns"]] == ["p", "q"]
    assert found["prices"]["table_columns"] == []


def test_columns_and_constraints(connection: Any) -> None:
    found = tables(connection)
    price = found["child"]["table_columns"][2]
    assert (price["ordinal_position"], price["xdbc_type_name"], price["xdbc_is_nullable"]) == (3, "DECIMAL(9,2)", "NO")
    assert found["parent"]["table_columns"][1]["xdbc_column_def"] == "'x'"
    (key,) = found["parent"]["table_constraints"]
    assert (key["constraint_type"], key["constraint_column_names"]) == ("PRIMARY KEY", ["a, b", "c"])
    constraints = {each["constraint_type"]: each for each in found["child"]["table_constraints"]}
    assert set(constraints) == {"CHECK", "FOREIGN KEY"}
    assert constraints["FOREIGN KEY"]["constraint_column_usage"] == [
        {"fk_catalog": "memory", "fk_db_schema": "main", "fk_table": "parent", "fk_column_name": name}
        for name in ("a, b", "c")
    ]


def test_table_schema_and_types(connection: Any) -> None:
    assert connection.adbc_get_table_schema("PRICES") == pa.schema({"price": pa.decimal128(9, 2)})
    with pytest.raises(adbc.Error) as caught:
        connection.adbc_get_table_schema("prices", db_schema_filter="empty")
    assert caught.value.status_code == adbc.AdbcStatusCode.NOT_FOUND
    assert connection.adbc_get_table_types() == ["BASE TABLE", "LOCAL TEMPORARY", "VIEW"]
