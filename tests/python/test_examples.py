"""The manual's code and the file demo run."""

import doctest
import re
import subprocess
import sys
import textwrap
from importlib.metadata import version

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sluice
from support import ROOT

# The Spark tests run docs/spark.md.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/spark.md"})]

# CTest runs the first, and tests/vendoring builds the second.
ORIGINALS = {"c": "examples/*.[ch]", "cmake": "tests/vendoring/hosts/**/CMakeLists.txt"}


def blocks(page):
    """The language and the text of each."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, textwrap.dedent(text)) for language, text in found]


def pages_with(*languages):
    pages = [page for page in PAGES if any(each in languages for each, _ in blocks(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def test_no_block_is_in_a_language_that_escapes_these_tests():
    languages = {language for page in PAGES for language, _ in blocks(page)}
    assert languages <= {"pycon", "sh", "text", *ORIGINALS}


@pages_with("pycon")
def test_python_does_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text().replace("```", "")
    session = doctest.DocTestParser().get_doctest(text, {}, page.name, page.name, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert result.attempted > 0
    assert result.failed == 0


@pages_with(*ORIGINALS)
def test_c_and_cmake_are_excerpts_of_programs_that_run(page):
    def unindented(text):
        return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"

    for language, text in blocks(page):
        if language in ORIGINALS:
            originals = [unindented(file.read_text()) for file in ROOT.glob(ORIGINALS[language])]
            assert any(unindented(text) in original for original in originals), text


def test_the_package_has_the_version_of_the_library():
    assert version("sluice-cache") == sluice.__version__


def demo(path):
    command = [sys.executable, ROOT / "examples/file_demo.py", path]
    return subprocess.run(command, capture_output=True, text=True)


def write_with(new_writer):
    def write(table, path):
        with new_writer(path, table.schema) as writer:
            writer.write_table(table)

    return write


@pytest.mark.parametrize(
    "write", [pq.write_table, write_with(pa.ipc.new_file), write_with(pa.ipc.new_stream)]
)
def test_the_demo_chooses_queries_for_a_file(tmp_path, write):
    write(pa.table({"tags": [[1]] * 8, "kind": list("abababab"), "n": range(8)}), tmp_path / "file")
    output = demo(tmp_path / "file").stdout
    assert "Cached 8 rows" in output
    assert "count(*) WHERE n >= 6" in output
    assert "of n GROUP BY kind" in output


def test_the_demo_says_when_a_file_is_neither_parquet_nor_arrow():
    result = demo(__file__)
    assert result.returncode == 1
    assert result.stderr.startswith("cannot read")
