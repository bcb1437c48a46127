"""The public headers compile alone, and beside Arrow's own."""

import re

import pyarrow as pa
import pytest

from tools import ROOT, exported, run

HEADERS = sorted((ROOT / "include/sluice").iterdir())
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]


@pytest.fixture(params=["gcc c11", "clang c11", "g++ c++17", "clang++ c++17"])
def compile_with(request, tmp_path):
    compiler, standard = request.param.split()
    file = tmp_path / ("unit.c" if standard == "c11" else "unit.cc")

    def compile_with(*headers, code="int unit;"):
        file.write_text("".join(f"#include <{header}>\n" for header in headers) + code + "\n")
        paths = ["-I", ROOT / "include", "-I", pa.get_include()]
        run(compiler, f"-std={standard}", *STRICT, *paths, "-fsyntax-only", file)

    return compile_with


def test_each_header_stands_alone(compile_with):
    for header in HEADERS:
        compile_with(f"sluice/{header.name}")


def test_either_copy_of_the_arrow_structs_may_come_first(compile_with):
    code = "struct ArrowSchema schema; struct ArrowArray array; struct ArrowArrayStream stream;"
    compile_with("arrow/c/abi.h", "sluice/sluice.h", code=code)
    compile_with("sluice/sluice.h", "arrow/c/abi.h", code=code)


def test_the_headers_declare_the_exported_symbols():
    text = run(
        "gcc", "-E", "-DSLUICE_API=@", "-I", ROOT / "include", ROOT / "include/sluice/sluice.h"
    )
    assert set(re.findall(r"@[^;(]*?(\w+)\(", text)) == exported()


def members():
    """Each public struct's members, as (struct, offset, declaration)."""
    dump = ["-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete"]
    text = run("clang", *dump, "-I", ROOT / "include", ROOT / "include/sluice/sluice.h")
    for struct, body in re.findall(r"0 \| struct (sluice_\w+)\n(.*?)\[sizeof", text, re.DOTALL):
        for offset, declaration in re.findall(r"(\d+) \|   (\S.*)", body):
            yield struct, offset, declaration


def test_the_structs_have_the_listed_members():
    """A new member is added to the list. One that has been released never moves or changes."""
    listed = (ROOT / "tests/vendoring/struct-members.txt").read_text().splitlines()
    assert [" ".join(member) for member in members()] == listed


def test_no_struct_that_may_grow_ends_in_padding(compile_with):
    """A later member could land there, and the size would not tell of it."""
    sized = {struct for struct, *first in members() if first == ["0", "size_t size"]}
    last = {struct: declaration.split()[-1] for struct, _, declaration in members()}
    assert "sluice_cache_options" in sized
    code = "".join(
        f"static_assert(sizeof({each}) == offsetof({each}, {last[each]}) + "
        f'sizeof((({each} *)0)->{last[each]}), "{each} ends in padding");'
        for each in sized
    )
    compile_with("assert.h", "sluice/sluice.h", code=code)
