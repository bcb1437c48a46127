"""Finds what a jar names that a class path lacks. A JVM would say so only on reaching each name."""

import io
import zipfile
from functools import cache
from typing import NamedTuple

TEXT, LONG, DOUBLE, CLASS, MEMBERS = 1, 5, 6, 7, (9, 10, 11)
# The sizes of the other constants, in bytes, where that is not 4.
SIZES = {LONG: 8, DOUBLE: 8, CLASS: 2, 8: 2, 15: 3, 16: 2}
ABSTRACT = 0x400

# The JDK's classes are not read. These are the members that others inherit from them.
INHERITED = {"clone", "equals", "getCause", "getClass", "getMessage", "hashCode", "toString"}


class Link(NamedTuple):
    origin: str
    target: str


class ClassFile:
    """Chapter 4 of the JVM's specification, as far as the attributes of the class."""

    def __init__(self, data):
        self.stream = io.BytesIO(data[8:])
        self.pool = self.read_pool()
        self.is_abstract = self.read(2) & ABSTRACT
        self.name = self.class_at(self.read(2))
        parents = [self.read(2), *(self.read(2) for _ in range(self.read(2)))]
        self.parents = [self.class_at(index) for index in parents]
        self.members = self.read_members() | self.read_members()  # the fields, then the methods

    def read(self, size):
        return int.from_bytes(self.stream.read(size))

    def read_pool(self):
        count, pool = self.read(2), [(None, None)]
        while len(pool) < count:
            tag = self.read(1)
            value = self.stream.read(self.read(2)) if tag == TEXT else self.read(SIZES.get(tag, 4))
            pool += [(tag, value)] * (2 if tag in (LONG, DOUBLE) else 1)
        return pool

    def read_members(self):
        """The flags of each name and descriptor."""
        members = {}
        for _ in range(self.read(2)):
            flags = self.read(2)
            members[self.text_at(self.read(2)), self.text_at(self.read(2))] = flags
            for _ in range(self.read(2)):
                self.read(2)
                self.stream.seek(self.read(4), io.SEEK_CUR)
        return members

    def text_at(self, index):
        return self.pool[index][1].decode()

    def class_at(self, index):
        return self.text_at(self.pool[index][1])

    def references(self):
        """Each class that it names, and each member with its class."""
        for tag, value in self.pool:
            if tag == CLASS:
                yield self.text_at(value), None
            elif tag in MEMBERS:
                owner, member = divmod(value, 1 << 16)
                name, descriptor = divmod(self.pool[member][1], 1 << 16)
                yield self.class_at(owner), (self.text_at(name), self.text_at(descriptor))


def classes_in(jar):
    archive = zipfile.ZipFile(jar)
    return {name[:-6]: archive for name in archive.namelist() if name.endswith(".class")}


def broken_links(jar, class_path):
    """Classes and members that are missing, and abstract methods that the jar leaves so."""
    ours = classes_in(jar)
    archives = {name: where for path in class_path for name, where in classes_in(path).items()}
    archives |= ours

    @cache
    def lineage(name):
        if name not in archives:
            return []
        file = ClassFile(archives[name].read(f"{name}.class"))
        return [file, *{ancestor for parent in file.parents for ancestor in lineage(parent)}]

    def exists(owner, member):
        if owner.startswith(("java/", "[")) or owner not in archives:
            return owner.startswith(("java/", "["))
        if member is None or member[0] in INHERITED:
            return True
        files = lineage(owner)[:1] if member[0] == "<init>" else lineage(owner)
        return any(member in file.members for file in files)

    for name in ours:
        files = lineage(name)
        for owner, member in files[0].references():
            if not exists(owner, member):
                yield Link(name, f"{owner}.{''.join(member)}" if member else owner)
        if not files[0].is_abstract:
            declared = [item for file in files for item in file.members.items()]
            defined = {member for member, flags in declared if not flags & ABSTRACT}
            for member in {member for member, _ in declared} - defined:
                if member[0] not in INHERITED:
                    yield Link(name, f"abstract {''.join(member)}")
