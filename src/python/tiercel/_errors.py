"""The exceptions of DB-API 2.0, and under them those that DuckDB's package has."""

from __future__ import annotations

import threading


class Warning(Exception):
    """DB-API asks for it. Nothing raises it."""


class Error(Exception):
    code: str = ""
    """The engine's name for what failed, such as "unknown_column"."""


class InterfaceError(Error): ...


class DatabaseError(Error): ...


class DataError(DatabaseError): ...


class OperationalError(DatabaseError): ...


class IntegrityError(DatabaseError): ...


class InternalError(DatabaseError): ...


class ProgrammingError(DatabaseError): ...


class NotSupportedError(DatabaseError): ...


class BinderException(ProgrammingError): ...


class CatalogException(ProgrammingError): ...


class ConnectionException(InterfaceError, OperationalError): ...


class ConstraintException(IntegrityError): ...


class ConversionException(DataError): ...


class InternalException(InternalError): ...


class InterruptException(OperationalError): ...


class InvalidInputException(ProgrammingError): ...


class IOException(OperationalError): ...


class NotImplementedException(NotSupportedError): ...


class OutOfMemoryException(OperationalError): ...


class OutOfRangeException(DataError): ...


class ParserException(ProgrammingError): ...


class PermissionException(OperationalError): ...


class TransactionException(OperationalError): ...


_CODES: dict[type[Error], str] = {
    BinderException: "unknown_column ambiguous_name type_mismatch invalid_query",
    CatalogException: "unknown_table unknown_function unknown_type unknown_setting already_exists",
    ConnectionException: "closed",
    ConstraintException: "constraint",
    ConversionException: "conversion",
    InternalException: "internal",
    InterruptException: "interrupted",
    InvalidInputException: "invalid_argument cardinality",
    IOException: "io corrupt_file",
    NotImplementedException: "unsupported",
    OperationalError: "limit_exceeded",
    OutOfMemoryException: "out_of_memory",
    OutOfRangeException: "out_of_range division_by_zero",
    ParserException: "syntax",
    PermissionException: "read_only permission",
    TransactionException: "conflict",
}
_CLASSES = {code: kind for kind, codes in _CODES.items() for code in codes.split()}

# What the user's code raised last inside the engine, by the message that the engine was given for it.
_raised: dict[str, BaseException] = {}


def error(code: str, message: str) -> Error:
    exception = _CLASSES.get(code, DatabaseError)(f"{code}: {message}")
    exception.code = code
    return exception


def remember(exception: BaseException) -> str:
    message = f"{type(exception).__name__}: {exception}".replace("\0", "").encode(errors="replace").decode()
    _raised.clear()
    _raised[message] = exception
    return message


def from_message(message: bytes) -> BaseException:
    code, _, text = message.decode(errors="replace").partition(": ")
    exception = error(code, text) if code in _CLASSES else error("io", message.decode(errors="replace"))
    # When Ctrl-C lands in the user's code, another worker may report the cancellation first.
    stopped = (
        KeyboardInterrupt if code == "interrupted" and threading.current_thread() is threading.main_thread() else ()
    )
    causes = (raised for known, raised in _raised.copy().items() if known in text or isinstance(raised, stopped))
    cause = next(causes, None)
    if cause is None:
        return exception
    _raised.clear()
    exception.__cause__ = cause
    return exception if isinstance(cause, Exception) else cause
