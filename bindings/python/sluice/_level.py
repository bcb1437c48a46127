"""Storage levels."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import ClassVar

from . import _arguments, _core

# sluice_level
_FLAGS = {"memory": 1, "disk": 2, "off_heap": 4, "deserialized": 8}
_REPLICATION_SHIFT = 8


@dataclass(frozen=True, kw_only=True, repr=False)
class StorageLevel:
    """Where a dataset is kept, and in which form. The constants have Spark's names and flags."""

    memory: bool = False
    disk: bool = False
    off_heap: bool = False
    deserialized: bool = False
    replication: int = 1

    NONE: ClassVar[StorageLevel]
    MEMORY_ONLY: ClassVar[StorageLevel]
    MEMORY_ONLY_SER: ClassVar[StorageLevel]
    MEMORY_AND_DISK: ClassVar[StorageLevel]
    MEMORY_AND_DISK_DESER: ClassVar[StorageLevel]
    MEMORY_AND_DISK_SER: ClassVar[StorageLevel]
    MEMORY_AND_DISK_2: ClassVar[StorageLevel]
    MEMORY_AND_DISK_SER_2: ClassVar[StorageLevel]
    DISK_ONLY: ClassVar[StorageLevel]
    DISK_ONLY_2: ClassVar[StorageLevel]
    DISK_ONLY_3: ClassVar[StorageLevel]
    OFF_HEAP: ClassVar[StorageLevel]
    OFF_HEAP_DESER: ClassVar[StorageLevel]

    def __post_init__(self) -> None:
        _arguments.integer("replication", self.replication, 1, 256)

    def __repr__(self) -> str:
        if name := _core.level_name(to_bits(self)):
            return f"StorageLevel.{name}"
        settings = (f"{field.name}={getattr(self, field.name)}" for field in fields(self))
        return f"StorageLevel({', '.join(settings)})"


def to_bits(level: StorageLevel) -> int:
    if not isinstance(level, StorageLevel):
        raise _arguments.wrong_type("the level", "a StorageLevel", level)
    flags = sum(bit for flag, bit in _FLAGS.items() if getattr(level, flag))
    return flags | (level.replication - 1) << _REPLICATION_SHIFT


def from_bits(bits: int) -> StorageLevel:
    flags = {flag: bool(bits & bit) for flag, bit in _FLAGS.items()}
    return StorageLevel(**flags, replication=(bits >> _REPLICATION_SHIFT) + 1)


StorageLevel.NONE = StorageLevel()
StorageLevel.MEMORY_ONLY = StorageLevel(memory=True, deserialized=True)
StorageLevel.MEMORY_ONLY_SER = StorageLevel(memory=True)
StorageLevel.MEMORY_AND_DISK = StorageLevel(memory=True, disk=True, deserialized=True)
StorageLevel.MEMORY_AND_DISK_DESER = StorageLevel.MEMORY_AND_DISK
StorageLevel.MEMORY_AND_DISK_SER = StorageLevel(memory=True, disk=True)
StorageLevel.MEMORY_AND_DISK_2 = StorageLevel(
    memory=True, disk=True, deserialized=True, replication=2
)
StorageLevel.MEMORY_AND_DISK_SER_2 = StorageLevel(memory=True, disk=True, replication=2)
StorageLevel.DISK_ONLY = StorageLevel(disk=True)
StorageLevel.DISK_ONLY_2 = StorageLevel(disk=True, replication=2)
StorageLevel.DISK_ONLY_3 = StorageLevel(disk=True, replication=3)
StorageLevel.OFF_HEAP = StorageLevel(memory=True, disk=True, off_heap=True)
StorageLevel.OFF_HEAP_DESER = StorageLevel(memory=True, disk=True, off_heap=True, deserialized=True)
