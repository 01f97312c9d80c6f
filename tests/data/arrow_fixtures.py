"""The Arrow IPC files of make_fixtures.py."""

from __future__ import annotations

from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc


def write(path: Path, batches: list[pa.RecordBatch], **options: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    new_writer = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
    with new_writer(path, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_encodings(table: pa.Table, folder: Path) -> None:
    def recoded(**columns: pa.ChunkedArray) -> list[pa.RecordBatch]:
        changed = pa.table({name: columns.get(name, table[name]) for name in table.column_names})
        return list(changed.to_batches(150))

    word, note = table["word"], table["note"]
    write(folder / "plain.arrow", recoded())
    write(folder / "legacy.arrows", recoded(), use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
    views = recoded(word=word.cast(pa.large_string()), note=note.cast(pa.string_view()))
    write(folder / "views_lz4.arrow", views, compression="lz4")
    coded = recoded(word=word.dictionary_encode(null_encoding="encode"), small=table["small"].dictionary_encode())
    write(folder / "dictionaries_zstd.arrows", coded, compression="zstd")
    runs = recoded(word=pc.run_end_encode(word), ratio=pc.run_end_encode(table["ratio"], run_end_type=pa.int16()))
    write(folder / "runs_zstd.arrow", runs, compression="zstd")


def types_batch() -> pa.RecordBatch:
    values = {
        "nothing": (None, pa.null()),
        "tiny": (-128, pa.int8()),
        "unsigned": (2**64 - 1, pa.uint64()),
        "decimal32": (Decimal("-1.25"), pa.decimal32(5, 2)),
        "decimal256": (Decimal("-12345678901234567890.5"), pa.decimal256(30, 1)),
        "date64": (86_400_000, pa.date64()),
        "time_s": (61, pa.time32("s")),
        "time_ns": (1_500_000_000, pa.time64("ns")),
        "stamp_s": (1, pa.timestamp("s")),
        "stamp_ns": (1, pa.timestamp("ns")),
        "zoned": (1500, pa.timestamp("ms", "Europe/Paris")),
        "duration": (90, pa.duration("s")),
        "span": ((1, 2, 3000), pa.month_day_nano_interval()),
        "fixed": (b"a\xff", pa.binary(2)),
        "bytes": (b"a long run of bytes\x00", pa.binary_view()),
        "uuid": (UUID("550e8400-e29b-41d4-a716-446655440000").bytes, pa.uuid()),
    }
    columns = {name: pa.array([value, None], kind) for name, (value, kind) in values.items()}
    return pa.record_batch({**columns, "half": pa.array([0xC100, None], pa.uint16()).view(pa.float16())})


def coded_batch(codes: list[int | None], entries: list[str]) -> pa.RecordBatch:
    return pa.record_batch({"word": pa.DictionaryArray.from_arrays(pa.array(codes, pa.uint8()), entries, safe=False)})


def nested_batch() -> pa.RecordBatch:
    choice = pa.UnionArray.from_dense(pa.array([0], pa.int8()), pa.array([0], pa.int32()), [pa.array(["x"])])
    views = pa.array([[{"s": "more than twelve bytes"}]], pa.list_(pa.struct([("s", pa.string_view())])))
    wide = pa.array([1], pa.decimal256(50, 0))
    return pa.record_batch({"items": views, "choice": choice, "wide": wide, "id": [7]})


def write_all(formula_table: pa.Table, folder: Path) -> None:
    write_encodings(formula_table, folder / "encodings")
    write(folder / "types.arrow", [types_batch()])
    write(folder / "nested.arrow", [nested_batch()])
    wide = pl.DataFrame({"signed": 1, "unsigned": 2, "id": 7}).cast({"signed": pl.Int128, "unsigned": pl.UInt128})
    wide.write_ipc(folder / "wide_integers.arrow")
    grown = [coded_batch([1, None], ["a", "b"]), coded_batch([2, 0], ["a", "b", "c"])]
    write(folder / "deltas.arrow", grown, emit_dictionary_deltas=True)
    write(folder / "replaced.arrows", [*grown, coded_batch([0, 1], ["z", "z"])], emit_dictionary_deltas=True)
    write(folder / "bad_code.arrow", [coded_batch([2], ["a", "b"])])
    write(folder / "bad_text.arrow", [pa.record_batch({"text": pa.array([b"\xc3", b"\xa9"]).view(pa.string())})])
    names = ["a", "A", "a_1", "a", ""]
    claims = {"ARROW:extension:name": "arrow.uuid", "ARROW:extension:metadata": b"\xff"}
    schema = pa.schema([pa.field(name, pa.int64(), metadata=claims) for name in names])
    write(folder / "names.arrow", [pa.record_batch([[i] for i in range(len(names))], schema=schema)])
    rows = range(70_000)
    large = {"n": pa.array([None if i % 3 == 0 else i // 1000 for i in rows], pa.int8())}
    runs = pc.run_end_encode(pa.array([f"run {i // 9000}" for i in rows]))
    write(folder / "large_batch.arrow", [pa.record_batch({**large, "run": runs})], compression="zstd")
