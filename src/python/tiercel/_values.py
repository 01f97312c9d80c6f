"""Python's values in SQL: their types, the text that casts to them, and literals."""

from __future__ import annotations

import datetime
import functools
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ._errors import error

_MAX_DEPTH = 100
_MAX_DIGITS = 38
_BLOB_ESCAPES = {byte: f"\\x{byte:02X}" for byte in range(256)}
_INTEGERS = {"INTEGER": 31, "BIGINT": 63, "HUGEINT": 127}
_INTEGER_DIGITS = {"INTEGER": 10, "BIGINT": 19, "HUGEINT": _MAX_DIGITS}
_WIDENINGS = ([*_INTEGERS, "DECIMAL", "DOUBLE"], ["DATE", "TIMESTAMP", "TIMESTAMP_NS"])


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def string(value: str | os.PathLike[str]) -> str:
    return "'" + os.fspath(value).replace("'", "''") + "'"


def literal(value: object) -> str:
    """For options, whose lists and structs are written out."""
    if isinstance(value, str | os.PathLike):
        return string(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{string(key)}: {literal(part)}" for key, part in value.items()) + "}"
    name, spelled = type_and_text(value)
    return "NULL" if spelled is None else spelled if isinstance(value, int) else f"CAST({string(spelled)} AS {name})"


def type_and_text(value: object) -> tuple[str, str | None]:
    plain = _plain(value)
    return _type_of(plain).sql(), _text(plain)


def text(value: object) -> str | None:
    return _text(_plain(value))


class _Map(NamedTuple):
    keys: list[Any]
    values: list[Any]


def is_a(value: object, module: str, name: str) -> bool:
    """A module that nobody has imported has made no value."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _plain(value: Any, depth: int = 0) -> Any:
    """The value in the standard library's types."""
    if value is None or type(value) in (int, float, str):
        return value
    if depth > _MAX_DEPTH:
        raise error("limit_exceeded", f"a value nests more than {_MAX_DEPTH} deep")
    if isinstance(value, list | tuple):
        return [_plain(part, depth + 1) for part in value]
    if isinstance(value, Mapping):
        parts = _plain(list(value.values()), depth)
        if list(value) == ["key", "value"] and all(isinstance(part, list) for part in parts):
            if len(parts[0]) == len(parts[1]):
                return _Map(*parts)
        elif not value or not all(isinstance(key, str) for key in value):
            return _Map(_plain(list(value), depth), parts)
        return dict(zip(value, parts, strict=True))
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if is_a(value, "numpy", "ndarray") or is_a(value, "numpy", "generic"):
        return _plain(_from_numpy(value), depth + (value.ndim == 0))
    return _plain(value.as_py(), depth + 1) if is_a(value, "pyarrow", "Scalar") else value


def _from_numpy(value: Any) -> Any:
    # tolist() would make integers of nanoseconds.
    return (value.astype(f"{value.dtype.kind}8[us]") if value.dtype.kind in "Mm" else value).tolist()


class _Type(NamedTuple):
    name: str
    parts: tuple[_Type, ...] = ()
    fields: tuple[str, ...] = ()
    whole_digits: int = 0
    scale: int = 0

    def sql(self) -> str:
        parts = [part.sql() for part in self.parts]
        match self.name:
            case "NULL":
                return "INTEGER"
            case "LIST":
                return f"{parts[0]}[]"
            case "MAP":
                return f"MAP({', '.join(parts)})"
            case "STRUCT":
                fields = (f"{identifier(field)} {part}" for field, part in zip(self.fields, parts, strict=True))
                return f"STRUCT({', '.join(fields)})"
            case "DECIMAL":
                digits = max(self.whole_digits + self.scale, 1)
                return f"DECIMAL({digits},{self.scale})" if digits <= _MAX_DIGITS else "DOUBLE"
        return self.name


def _type_of(value: Any) -> _Type:
    match value:
        case None:
            return _Type("NULL")
        case bool():
            return _Type("BOOLEAN")
        case int():
            for name, bits in _INTEGERS.items():
                if -(1 << bits) <= value < 1 << bits:
                    return _Type(name, whole_digits=_INTEGER_DIGITS[name])
            raise error("out_of_range", f"an integer of {value.bit_length()} bits does not fit a HUGEINT")
        case float():
            return _Type("DOUBLE")
        case str():
            return _Type("VARCHAR")
        case bytes() | bytearray() | memoryview():
            return _Type("BLOB")
        case _Map():
            return _Type("MAP", (_type_of_all(value.keys), _type_of_all(value.values)))
        case list():
            return _Type("LIST", (_type_of_all(value),))
        case dict():
            return _Type("STRUCT", tuple(map(_type_of, value.values())), tuple(value))
        case datetime.datetime() if value.utcoffset() is not None:
            return _Type("TIMESTAMPTZ")
        case datetime.datetime():
            return _Type("TIMESTAMP_NS" if getattr(value, "nanosecond", 0) else "TIMESTAMP")
        case datetime.date():
            return _Type("DATE")
        case datetime.time():
            return _Type("TIME" if value.tzinfo is None else "TIMETZ")
        case datetime.timedelta():
            return _Type("INTERVAL")
    if is_a(value, "uuid", "UUID"):
        return _Type("UUID")
    if not is_a(value, "decimal", "Decimal"):
        raise error("invalid_argument", f"SQL has no type for a Python {type(value).__name__}")
    if not value.is_finite():
        return _Type("DOUBLE")
    _, digits, exponent = value.as_tuple()
    return _Type("DECIMAL", whole_digits=max(len(digits) + exponent, 0), scale=max(-exponent, 0))


def _type_of_all(values: Iterable[object]) -> _Type:
    return functools.reduce(_common_type, dict.fromkeys(map(_type_of, values)), _Type("NULL"))


def _common_type(left: _Type, right: _Type) -> _Type:
    if "NULL" in (left.name, right.name):
        return right if left.name == "NULL" else left
    if left.parts and (left.name, set(left.fields)) == (right.name, set(right.fields)):
        others = [right.parts[right.fields.index(field)] for field in left.fields] or right.parts
        return left._replace(parts=tuple(map(_common_type, left.parts, others)))
    if not left.parts and not right.parts:
        for order in (*_WIDENINGS, [left.name, "VARCHAR"], [right.name, "VARCHAR"]):
            if left.name in order and right.name in order:
                name = max(left.name, right.name, key=order.index)
                return _Type(name, (), (), max(left.whole_digits, right.whole_digits), max(left.scale, right.scale))
    raise error("invalid_argument", f"a list holds both {left.sql()} and {right.sql()}")


def _text(value: Any) -> str | None:
    match value:
        case None:
            return None
        case bool():
            return "true" if value else "false"
        case str():
            return str.__str__(value)
        case int():
            return int.__repr__(value)
        case float():
            return float.__repr__(value)
        case bytes() | bytearray() | memoryview():
            return bytes(value).decode("latin-1").translate(_BLOB_ESCAPES)
        case _Map():
            return "{" + ", ".join(f"{_part(key)}={_part(part)}" for key, part in zip(*value, strict=True)) + "}"
        case list():
            return f"[{', '.join(map(_part, value))}]"
        case dict():
            return "{" + ", ".join(f"{_part(key)}: {_part(part)}" for key, part in value.items()) + "}"
        case datetime.timedelta():
            return f"{value.days} days {value.seconds} seconds {value.microseconds} microseconds"
    return format(value, "f") if _type_of(value).name == "DECIMAL" and abs(value.adjusted()) < 80 else str(value)


def _part(value: object) -> str:
    spelled = _text(value)
    if spelled is None:
        return "NULL"
    if isinstance(value, list | dict | _Map):
        return spelled
    return "'" + spelled.replace("\\", "\\\\").replace("'", "\\'") + "'"
