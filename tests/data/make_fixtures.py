#!/usr/bin/env python3
"""Writes the files that the tests read. They are committed, so only a change to them needs pyarrow."""

from __future__ import annotations

import struct
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import arrow_fixtures
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parent
NAN = float("nan")


def path_for(name: str) -> Path:
    path = ROOT / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_parquet(name: str, table: pa.Table, **options: Any) -> None:
    pq.write_table(table, path_for(f"parquet/{name}.parquet"), store_schema=False, **options)


def formula_table() -> pa.Table:
    """Each value is a function of its row number, which the tests compute for themselves."""
    rows = range(400)
    columns = {
        "id": pa.array(rows, pa.int64()),
        "small": pa.array([None if i % 7 == 0 else i * 37 % 1000 - 500 for i in rows], pa.int32()),
        "big": pa.array([(1 - i % 2 * 2) * i**3 * 100_000_000_003 for i in rows], pa.int64()),
        "ratio": pa.array([None if 100 <= i < 250 else i / 8 for i in rows], pa.float64()),
        "flag": pa.array([None if i % 11 == 0 else i % 3 == 0 for i in rows], pa.bool_()),
        "price": pa.array([Decimal(i * 125 - 9000).scaleb(-2) for i in rows], pa.decimal128(9, 2)),
        "word": pa.array([None if i % 13 == 0 else f"word_{i % 5}" for i in rows], pa.string()),
        "note": pa.array([f"n° {i}{'.' * (i % 17)}" for i in rows], pa.string()),
    }
    fields = [pa.field(name, column.type, nullable=name != "id") for name, column in columns.items()]
    return pa.table(list(columns.values()), schema=pa.schema(fields))


def write_encodings() -> None:
    """The same rows in each encoding, codec and page version, with several pages to a chunk."""
    delta = dict.fromkeys(("id", "small", "big"), "DELTA_BINARY_PACKED") | {
        "flag": "RLE",
        "price": "DELTA_BYTE_ARRAY",
        "word": "DELTA_LENGTH_BYTE_ARRAY",
        "note": "DELTA_BYTE_ARRAY",
    }
    split = dict.fromkeys(("id", "small", "big", "ratio", "price"), "BYTE_STREAM_SPLIT")
    variants: dict[str, dict[str, Any]] = {
        "plain_checksums": {"compression": "none", "write_page_checksum": True},
        "dictionary": {"compression": "none", "use_dictionary": True},
        "dictionary_overflow_snappy": {
            "compression": "snappy",
            "use_dictionary": True,
            "dictionary_pagesize_limit": 99,
        },
        "delta_v2": {"compression": "none", "column_encoding": delta, "data_page_version": "2.0"},
        "split_gzip": {"compression": "gzip", "column_encoding": split},
        "v2_zstd": {"compression": "zstd", "use_dictionary": True, "data_page_version": "2.0"},
        "integer_decimals_lz4": {"compression": "lz4", "store_decimal_as_integer": True},
        "brotli": {"compression": "brotli"},
    }
    common = {"use_dictionary": False, "row_group_size": 250, "write_batch_size": 70, "data_page_size": 1}
    for name, options in variants.items():
        write_parquet(f"encodings/{name}", formula_table(), **(common | options))


def limits_of(kind: pa.DataType) -> pa.Array:
    bits = kind.bit_width
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if pa.types.is_signed_integer(kind) else (0, 2**bits - 1)
    return pa.array([low, high, None], kind)


def write_types() -> None:
    kinds = (pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64())
    write_parquet("integers", pa.table({f"c_{kind}": limits_of(kind) for kind in kinds}), row_group_size=1)
    decimals = {
        f"digits_{digits}": pa.array(
            [Decimal(f"{sign}{'9' * (digits - 2)}.99") for sign in "-+"] + [None], pa.decimal128(digits, 2)
        )
        for digits in (4, 18, 19, 38)
    }
    write_parquet("decimals", pa.table(decimals))
    moments = [datetime(1969, 12, 31, 23, 59, 59, 999000), datetime(2024, 2, 29, 12, 30), None]
    times = {unit: pa.array(moments, pa.timestamp(unit)) for unit in ("ms", "us", "ns")}
    write_parquet("times", pa.table({"day": [date(1, 1, 1), date(9999, 12, 31), None], **times}))
    write_parquet("int96", pa.table({"moment": times["ns"]}), use_deprecated_int96_timestamps=True)
    halves = pa.array([0xC100, 0x0001, 0x7C00], pa.uint16()).view(pa.float16())
    others = {"half": halves, "bytes": [b"\xff\x00", b"", None], "pair": pa.array([b"ab", None, b"cd"], pa.binary(2))}
    write_parquet("other_types", pa.table(others))


def write_shapes() -> None:
    write_parquet("empty", formula_table().slice(0, 0))
    nested = {
        "tags": [[1], []],
        "point": [{"x": 1, "y": 2}, None],
        "id": [7, 8],
        "clock": pa.array([1, 2], "time64[us]"),
    }
    write_parquet("nested", pa.table(nested))
    write_parquet("repeated_names", pa.table([[1], [2], [3]], names=["a", "A", "a_1"]))
    for part in range(3):
        write_parquet(f"parts/{'more/' if part == 2 else ''}part_{part}", pa.table({"n": [2 * part, 2 * part + 1]}))
    rows = range(300_000)
    large = pa.table({"id": rows, "word": [None if i % 1000 == 0 else f"word_{i // 7000}" for i in rows]})
    options = {"compression": "zstd", "use_dictionary": ["word"], "column_encoding": {"id": "DELTA_BINARY_PACKED"}}
    write_parquet("large_row_group", large, **options)
    bounds = {
        "number": [1.0, NAN, -0.0, -0.0, None, None],
        "text": ["a", "b", "z", "é", None, None],
        "unsigned": pa.array([1, 2**32 - 1, 5, 6, None, None], pa.uint32()),
    }
    write_parquet("bounds", pa.table(bounds), row_group_size=2)


def write_unreadable_values() -> None:
    too_large = pa.Array.from_buffers(pa.decimal128(3, 0), 1, [None, pa.py_buffer(struct.pack("<qq", 1000, 0))])
    columns = {
        "fine": [1],
        "text": pa.array([b"caf\xe9"]).view(pa.string()),
        "amount": too_large,
        "nanos": pa.array([1], pa.timestamp("ns")),
    }
    write_parquet("bad_values", pa.table(columns))


CSV_FILES = {
    "typed.csv": b"id,price,paid,day,moment,zip,name\n"
    b"1,2.5,true,2024-02-29,2024-02-29 12:30:00.25,00501,Ann\n"
    b"-2,3,FALSE,1999-12-31,1999-12-31,10001,Zo\xc3\xab\n"
    b",,,,,,\n",
    "quoted.csv": b'\xef\xbb\xbfid,"note, long"\r\n1,"a ""b"", c"\r\n2,"two\nlines"\r\n\r\n3,5" pipe\r\n4,""',
    "no_header.tsv": b"1\ta,b\n2\tc,d\n",
    "options.csv": b"Exported \"today\n\nid|note\n1|'it\\'s|here'\nNA|NA\n",
    "names.csv": b",name, total ,NAME\n0,cup,4,Tasse\n",
    "titled.csv": b"Sales report;;\n;;\nMade;2024-02-29\nid;item;count\n1;cup;4\n  \n2;jar;6\n",
    "sparse_first_row.csv": b"1,,\n2,cup,n/a\n3,jar,6\n",
    "sep_line.csv": b"sep=~\r\nid~item\r\n1~a,b\r\n",
    "one_column.csv": b"n\n1\n\n3\n",
    "header_only.csv": b"id,name\n",
    "empty.csv": b"",
    "ragged.csv": b'id,name\n1,"two\nlines"\n2,Bolts, Nuts\n',
    "latin1.csv": b"id,name\n1,tea\n2,caf\xe9\n",
    "open_quote.csv": b'id,name\n1,"tea\n2,milk\n',
    "parts/a.csv": b"n,word\n1,one\n",
    "parts/b.csv": b"n,word\n2.5,two\n",
}


def main() -> None:
    arrow_fixtures.write_all(formula_table(), path_for("arrow/any").parent)
    write_encodings()
    write_types()
    write_shapes()
    write_unreadable_values()
    for name, content in CSV_FILES.items():
        path_for(f"csv/{name}").write_bytes(content)


if __name__ == "__main__":
    main()
