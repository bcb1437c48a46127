"""Checks on plain arguments, so that a bad one raises a sluice.Error that names it."""

import operator
import os
from typing import SupportsIndex, TypeAlias

from .errors import InvalidError, TypeMismatchError

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

MAX_THREADS = 2**32 - 1


def wrong_type(what: str, wanted: str, value: object) -> TypeMismatchError:
    return TypeMismatchError(f"{what} must be {wanted}, not {type(value).__name__}")


def integer(what: str, value: SupportsIndex, low: int = 0, high: int = 2**64 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(what, "an integer", value) from None
    if not low <= number <= high:
        raise InvalidError(f"{what} must be from {low} to {high}, not {number}")
    return number


def positive_or_default(what: str, value: int | None, high: int = 2**64 - 1) -> int:
    """In the C API, zero stands for the default."""
    return 0 if value is None else integer(what, value, 1, high)


def name(what: str, value: str) -> str:
    if not isinstance(value, str):
        raise wrong_type(what, "a string", value)
    if not value.isascii():
        text(value)
    if "\0" in value:
        raise InvalidError(f"{what} cannot hold a NUL character: {value!r}")
    return value


def text(value: str) -> str:
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InvalidError(f"{value!r} is not valid Unicode") from error
    return value


def path(what: str, value: Path) -> bytes:
    try:
        encoded = os.fsencode(value)
    except TypeError:
        raise wrong_type(what, "a path", value) from None
    if b"\0" in encoded:
        raise InvalidError(f"{what} cannot hold a NUL character: {value!r}")
    return encoded
