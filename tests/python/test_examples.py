"""The manual's code and the file demo run."""

import doctest
import subprocess
import sys
from importlib.metadata import version

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sluice
from support import ROOT


def test_the_manual_shows_what_happens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/python.md").read_text().replace("```", "")
    manual = doctest.DocTestParser().get_doctest(text, {}, "python.md", "python.md", 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(manual)
    assert result.attempted > 0
    assert result.failed == 0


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
