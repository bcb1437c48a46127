"""Files saved by every release still open, whole."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from sluice import Cache, col
from support import ROOT, assert_identical

GOLDEN = ROOT / "tests/columnar/format"
FILES = sorted(
    f"{path.parent.name}/{path.stem}"
    for path in GOLDEN.glob("v*/*.sluice")
    if path.stem != "strays"  # whose schema changes
)
LATEST = [name for name in FILES if name.startswith("v2")]


def twin(name):
    return pa.ipc.open_stream(GOLDEN / f"{name}.arrows").read_all()


@pytest.mark.parametrize("name", FILES)
def test_a_golden_file_holds_what_its_twin_does(any_cache, name):
    assert_identical(any_cache.open(GOLDEN / f"{name}.sluice"), twin(name))


@pytest.mark.parametrize("name", FILES)
def test_a_golden_file_is_whole_mapped_or_not_and_compressed_or_not(cache, name, tmp_path):
    mapped = cache.open(GOLDEN / f"{name}.sluice", mmap=True)
    assert_identical(mapped, twin(name))
    mapped.save(tmp_path / "plain", compress=False)
    for mmap in True, False:
        assert_identical(cache.open(tmp_path / "plain", mmap=mmap), twin(name))


def test_a_file_of_one_batch_is_that_batch(cache):
    batch = cache.open_batch((GOLDEN / "v1/types.sluice").read_bytes())
    assert_identical(batch, twin("v1/types"))


def test_saved_categories_come_back(cache):
    found = pa.table(cache.open(GOLDEN / "v1-categories/categories.sluice"))
    expected = twin("v1-categories/categories")
    assert found["words"].chunk(0).dictionary == expected["words"].chunk(0).dictionary
    assert found["pairs"].chunk(0).values == expected["pairs"].chunk(0).values


def test_a_field_that_was_saved_with_a_null_in_it_says_nullable(cache, tmp_path):
    dataset = cache.open(GOLDEN / "v1-unchecked/strays.sluice")
    dataset.save(tmp_path / "again")
    for found in pa.table(dataset), pa.table(cache.open(tmp_path / "again")):
        assert found.to_pylist() == twin("v1-unchecked/strays").to_pylist()
        fields = [*found.schema, *found["inner"].type, *found["masked"].type]
        nullable = [field.name for field in fields if field.nullable]
        assert nullable == ["flat", "entry", "masked", "stray"]


@pytest.mark.parametrize("file", [name for name in FILES if re.search("encod|irreg|repeats", name)])
def test_saved_bounds_still_mean_the_same(cache, file):
    """A change in how keys are made would leave the values intact, and prune wrongly."""
    table, saved = twin(file), cache.open(GOLDEN / f"{file}.sluice")
    fresh = cache.cache(table)
    for name in table.column_names:
        for constant in table[name].drop_null()[::97].to_pylist():
            for condition in col(name) == constant, col(name) < constant, col(name) > constant:
                assert saved.filter(condition).count() == fresh.filter(condition).count(), name


def encodings_in(cache, names):
    used = set()
    for name in names:
        dataset = cache.open(GOLDEN / f"{name}.sluice")
        dataset.count()
        used.update(*(column.encodings.split("+") for column in dataset.storage().columns))
    return used - {""}


def test_the_first_files_use_every_encoding_that_there_was(cache):
    every = "constant packed run-length alp dictionary symbols plain plain-text"
    assert encodings_in(cache, ["v1/encodings"]) == set(every.split())


def every_encoding():
    sources = "".join(path.read_text() for path in ROOT.glob("columnar/encoding/**/*.c"))
    return set(re.findall(r'\.name = "(.+)"', sources))


def test_the_latest_files_use_every_encoding_and_shape(cache):
    assert encodings_in(cache, LATEST) == every_encoding()


def test_every_encoding_is_built_spilled_and_read_on_several_threads():
    cache, used = Cache(threads=3, memory_limit=64 << 10), set()

    def check(table, copies):
        dataset = cache.cache([lambda: table] * copies, schema=table.schema)
        for _ in range(3):
            assert_identical(dataset, pa.concat_tables([table] * copies))
            used.update(*(column.encodings.split("+") for column in dataset.storage().columns))
            cache.shrink(2**30)
        assert dataset.storage().disk_bytes > 0 and dataset.storage().recomputes == 0

    tables = [twin(name) for name in ("v2/encodings", "v2/irregular", "v2/repeats")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, tables * 2, [1, 1, 1, 3, 3, 3]))
    assert used >= every_encoding()


def test_the_latest_files_have_partitions_that_share_dictionaries(cache):
    dataset = cache.open(GOLDEN / "v2/repeats.sluice")
    dataset.count()
    report = dataset.storage()
    assert (report.name, report.partitions) == ("repeats", 9)
    assert all("shared" in column.encodings for column in report.columns)


def test_a_refresh_takes_the_same_schema_in_a_later_version(cache, tmp_path):
    path = shutil.copy(GOLDEN / "v1-categories/categories.sluice", tmp_path)
    dataset, rows = cache.open(path), twin("v1-categories/categories").slice(1)
    cache.cache(rows).save(path)
    assert_identical(dataset.refresh(), rows)


def test_a_first_version_file_keeps_its_name(cache):
    assert cache.open(GOLDEN / "v1-named/batches.sluice").storage().name == "numbers"
