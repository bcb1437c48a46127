"""Checks on plain arguments, so that a bad one raises a sluice.Error that names it."""

import operator
import os
import re
from collections.abc import Iterable, Iterator, KeysView
from fractions import Fraction
from functools import lru_cache
from typing import SupportsIndex, TypeAlias, TypeGuard, cast

from .errors import InvalidError, TypeMismatchError

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

MAX_THREADS = 2**32 - 1

_UNITS = {
    "": 1,
    "b": 1,
    **{f"{prefix}b": 1000**power for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": 1024**power for power, prefix in enumerate("kmgt", 1)},
}

# What other libraries take where Sluice takes an expression, by package and class.
_FOREIGN = {
    ("polars", "Expr"): "a Polars expression",
    ("polars", "Series"): "a Polars Series",
    ("pyarrow", "Expression"): "a pyarrow.compute expression",
    ("pandas", "Expression"): "a pandas expression",
    ("pandas", "Series"): "a pandas Series",
    ("pyspark", "Column"): "a Spark column",
    ("_duckdb", "Expression"): "a DuckDB expression",
}


def wrong_type(what: str, wanted: str, value: object) -> TypeMismatchError:
    return TypeMismatchError(f"{what} must be {wanted}, not {type(value).__name__}")


def wrong_expression(what: str, wanted: str, value: object) -> TypeMismatchError:
    """`wrong_type`, where the value may be another library's way to say the same."""
    for kind in type(value).__mro__:
        if foreign := _FOREIGN.get((kind.__module__.partition(".")[0], kind.__name__)):
            return TypeMismatchError(f"{what} cannot be {foreign}: write it with sluice.col")
    return wrong_type(what, wanted, value)


@lru_cache
def _is_many(kind: type) -> bool:
    """Remembered, since asking an abstract class takes longer than the rest of a step."""
    return issubclass(kind, (list, tuple, KeysView, Iterator))


def flatten(arguments: Iterable[object]) -> list[object]:
    """`f(a, b)` and `f([a, b])` alike."""
    flat: list[object] = []
    for each in arguments:
        kind: type = type(each)
        if _is_many(kind):
            flat += cast("Iterable[object]", each)
        else:
            flat.append(each)
    return flat


def printable(text: str) -> str:
    """With the characters that could steer a terminal or break a line escaped, as by `repr`."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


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


def size(what: str, value: int | str, low: int = 0) -> int:
    """Bytes, from a number or from text such as "1.5 GB"."""
    if not isinstance(value, str):
        return integer(what, value, low)
    found = re.fullmatch(r"(\d{1,20}(?:\.\d{1,20})?)\s*([a-z]*)", value.strip().lower())
    if not found or found[2] not in _UNITS:
        raise InvalidError(
            f"{what} must be a size such as '500MB' or '1.5GiB', in B, kB, MB, GB or TB, or in "
            f"KiB, MiB, GiB or TiB, not {value!r}"
        )
    return integer(what, int(Fraction(found[1]) * _UNITS[found[2]]), low)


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
    return os.path.expanduser(encoded)


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, (str, bytes, os.PathLike))


def text_path(what: str, value: Path) -> str:
    """For pyarrow, which takes no other."""
    if not (decoded := text(os.fsdecode(path(what, value)))):
        raise InvalidError(f"{what} cannot be an empty path")
    return decoded
