"""The manual's code and the file demo run."""

import struct
import sys
from importlib.metadata import version

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import file_demo
import sluice
from pages import blocks, run_page
from support import ROOT

# The Spark tests run docs/spark.md.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/spark.md"})]

# CTest runs the programs, and tests/vendoring builds the projects.
ORIGINALS = {
    "c": ["examples/*.[ch]", "tests/columnar/query/recipes/*.c"],
    "cpp": ["examples/*.cc"],
    "cmake": ["tests/vendoring/hosts/**/CMakeLists.txt"],
}


def pages_with(*languages):
    pages = [page for page in PAGES if any(each in languages for each, _ in blocks(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def test_no_block_is_in_a_language_that_escapes_these_tests():
    languages = {language for page in PAGES for language, _ in blocks(page)}
    assert languages <= {"pycon", "sh", "text", *ORIGINALS}


@pages_with("pycon")
def test_python_does_what_the_page_shows(page, tmp_path, monkeypatch):
    if page.name == "duckdb.md":
        pytest.skip("tests/bindings/duckdb runs it")
    monkeypatch.chdir(tmp_path)
    run_page(page, without="sluice_duckdb")


@pages_with(*ORIGINALS)
def test_c_and_cmake_are_excerpts_of_programs_that_run(page):
    def unindented(text):
        return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"

    for language, text in blocks(page):
        if language in ORIGINALS:
            files = [file for pattern in ORIGINALS[language] for file in ROOT.glob(pattern)]
            originals = [unindented(file.read_text()) for file in files]
            assert any(unindented(text) in original for original in originals), text


def test_the_package_has_the_version_of_the_library():
    assert version("sluice-cache") == sluice.__version__


@pytest.fixture
def demo(monkeypatch, capsys):
    """Runs it on a path, and gives its output."""

    def run(path):
        monkeypatch.setattr(sys, "argv", ["file_demo.py", str(path)])
        file_demo.main()
        return capsys.readouterr().out

    return run


def write_with(new_writer):
    def write(table, path):
        with new_writer(path, table.schema) as writer:
            writer.write_table(table)

    return write


@pytest.mark.parametrize(
    "write", [pq.write_table, write_with(pa.ipc.new_file), write_with(pa.ipc.new_stream)]
)
def test_the_demo_chooses_queries_for_a_file(tmp_path, demo, write):
    write(pa.table({"tags": [[1]] * 8, "kind": list("abababab"), "n": range(8)}), tmp_path / "file")
    output = demo(tmp_path / "file")
    assert "Cached 8 rows" in output
    assert "count(*) WHERE n >= 6" in output
    assert "of n GROUP BY kind" in output


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_the_demo_reads_feather_1(tmp_path, demo):
    feather.write_feather(pa.table({"n": range(8)}), tmp_path / "file", version=1)
    assert "count(*) WHERE n >= 6" in demo(tmp_path / "file")


AWKWARD_TABLES = {
    "no columns": (pa.table({}), "Cached 0 rows"),
    "one name twice": (pa.table([[1, 2], ["x", "y"]], ["a", "a"]), "of a GROUP BY a"),
    "a late date of infinity": (
        pa.table({"day": pa.array([0] * file_demo.SAMPLE_ROWS + [2**31 - 1], pa.date32())}),
        "date32[day](2147483647)",
    ),
    "an unknown zone": (pa.table({"t": pa.array([0], pa.timestamp("s", "Mars/Gale"))}), "count(*)"),
}


@pytest.mark.parametrize("name", AWKWARD_TABLES)
def test_the_demo_shows_an_awkward_table(tmp_path, demo, name):
    table, shown = AWKWARD_TABLES[name]
    write_with(pa.ipc.new_file)(table, tmp_path / "file")
    assert shown in demo(tmp_path / "file")


def test_the_demo_says_why_it_cannot_read_a_path(tmp_path, demo):
    pq.write_table(pa.table({"n": range(100)}), tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-20])
    (tmp_path / "table.csv").write_text("name,n\na,1\n")
    (tmp_path / "empty").touch()
    causes = dict.fromkeys(["cut", "table.csv", "empty"], "in none of these formats")
    for name, cause in (causes | {".": "Is a directory", "missing": "No such file"}).items():
        with pytest.raises(SystemExit, match=f"^cannot read .*{cause}"):
            demo(tmp_path / name)


def test_the_demo_checks_the_offsets_in_a_file(tmp_path, demo):
    path = tmp_path / "file"
    write_with(pa.ipc.new_file)(pa.table({"text": ["a" * 30, "b" * 47]}), path)
    sound, damaged = (struct.pack("<3i", 0, 30, end) for end in (77, 2**30))
    path.write_bytes(path.read_bytes().replace(sound, damaged))
    with pytest.raises(SystemExit, match=r"^cannot read .*offsets"):
        demo(path)
