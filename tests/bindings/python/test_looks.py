"""How results show and convert, and the short ways to write things."""

import os
import pty
import signal
import subprocess
import sys
from datetime import date
from decimal import Decimal
from html.parser import HTMLParser
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sluice
from sluice import Cache, StorageLevel, _progress, col, errors, row_id
from support import assert_identical, cached, rows

TABLE = pa.table({"city": ["Oslo", "東京", None], "n": [1, None, 2**62 + 1]})
n = col("n")


@pytest.fixture
def dataset(cache):
    return cache.cache(TABLE)


def test_a_head_prints_as_a_table(dataset):
    assert repr(dataset.head()).splitlines() == [
        "city                      n",
        "string                int64",
        "------  -------------------",
        "Oslo                      1",
        "東京                   null",
        "null    4611686018427387905",
    ]


def test_every_kind_of_result_has_a_head_a_schema_and_conversions(cache, dataset, tmp_path):
    taken = dataset.take(dataset.select(row_id()))
    for result in dataset, dataset.limit(9), taken, cache.encode(TABLE)[0], dataset.head():
        assert result.schema == TABLE.schema
        assert_identical(result.to_arrow(), TABLE)
        assert result.to_polars().equals(pl.DataFrame(TABLE))
        assert result.to_pandas()["n"].tolist() == [1, pd.NA, 2**62 + 1]
        if not isinstance(result, sluice.Head):
            for count in 0, 2, 100:
                assert_identical(result.head(count), TABLE[:count])
            assert_identical(result.cache(), TABLE)
            result.save(tmp_path / "file", compress=False)
            assert_identical(cache.open(tmp_path / "file", mmap=True), TABLE)


def test_a_head_reads_only_the_beginning_and_showing_a_query_nothing():
    dataset = cached(Cache(threads=1), 4, n=range(400))
    assert "<th>n</th>" in dataset.filter(n > 1)._repr_html_()
    assert dataset.storage().rows == 0
    assert len(dataset.head(3)) == 3
    assert dataset.storage().rows == 100


def test_users_text_is_escaped(cache):
    text = "<b a='1'>&lt;\x1b[2J\n"
    dataset = cache.cache(pa.table({text: [text], "nested": [{"<i>": text}]}))
    for page in dataset.head()._repr_html_(), dataset._repr_html_():
        tags, texts, parser = [], [], HTMLParser()
        parser.handle_starttag = lambda tag, _, tags=tags: tags.append(tag)
        parser.handle_data = texts.append
        parser.feed(page)
        assert set(tags) <= {"table", "thead", "tbody", "tr", "th", "td", "small", "p"}
        assert r"<b a='1'>&lt;\x1b[2J\n" in texts
    assert "\x1b" not in repr(dataset.head())
    assert len(repr(dataset.head()).splitlines()) == 4


def test_a_wide_head_fits_the_terminal_and_says_what_is_left_out(cache, monkeypatch):
    monkeypatch.setenv("COLUMNS", "90")
    head = cache.cache(pa.table({f"c{i}": ["x" * 1000] for i in range(500)})).head()
    assert max(map(len, repr(head).splitlines())) <= 90
    assert repr(head).endswith("xxx...\nand 498 more columns")
    assert "and 400 more columns" in head._repr_html_()


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        (pa.array([0.1], pa.float32()), "0.1"),
        (pa.array([date(2024, 2, 29)]), "2024-02-29"),
        (pa.array([2**31 - 1], pa.date32()), "date32[day](2147483647)"),
        (pa.array([0], pa.timestamp("s", "Mars/Gale")), "timestamp[s, tz=Mars/Gale](0)"),
        (pa.array([b"\xff"]), r"b'\xff'"),
        (pa.array([[1, None]]), "[1, None]"),
        (pa.array(["a"]).dictionary_encode(), "a"),
        (pa.nulls(1), "null"),
    ],
)
def test_a_head_shows_any_value(cache, column, shown):
    assert repr(cache.cache(pa.table({"x": column})).head()).splitlines()[-1].strip() == shown


def test_sums_are_ordinary_integers_in_pandas(cache):
    dataset = cache.cache(pd.DataFrame({"k": ["a", "a", "b"], "n": [1, 2, 3], "ok": [True] * 3}))
    sums = dataset.group_by("k").agg(n=n.sum(), ok=col("ok").sum(), wide=n.sum(wide=True))
    frame = sums.sort("k").to_pandas()
    assert [str(frame[name].dtype) for name in ("n", "ok")] == ["int64", "int64"]
    assert (frame["n"] / frame["ok"]).tolist() == [1.5, 3.0]
    assert frame["wide"].tolist() == [Decimal(3), Decimal(3)]


def test_a_frame_comes_back_with_its_index(cache):
    frame = pd.DataFrame(
        {"n": pd.array([1, None], "UInt8"), "x": [0.5, 1]}, pd.Index([5, 3], name="i")
    )
    pd.testing.assert_frame_equal(cache.cache(frame).to_pandas(), frame)


@pytest.mark.parametrize("convert", ["to_arrow", "to_pandas", "to_polars"])
def test_a_late_failure_of_a_conversion_keeps_its_type(convert):
    dataset = Cache(threads=1).cache([lambda: TABLE, lambda: 1 / 0], schema=TABLE.schema)
    with pytest.raises(errors.SourceError) as caught:
        getattr(dataset, convert)()
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_query_is_cached_in_its_datasets_cache_and_saving_leaves_nothing(cache, tmp_path):
    dataset = cached(cache, n=[1, 2, 3])
    dataset.filter(n > 2).save(tmp_path / "file")
    large = dataset.filter(n > 1).cache(name="large")
    assert rows(large) == [(2,), (3,)]
    assert [each.name for each in cache.storage().datasets][1:] == ["large"]
    assert dataset.persist(StorageLevel.DISK_ONLY).cache() is dataset
    assert dataset.storage_level == StorageLevel.DISK_ONLY
    assert dataset.unpersist().cache().storage_level == StorageLevel.MEMORY_AND_DISK


@pytest.mark.parametrize(
    ("text", "size"),
    [("1GB", 10**9), ("1.5 GiB", 3 << 29), (" 512mib ", 1 << 29), ("0.1kB", 100), ("4096", 4096)],
)
def test_a_size_may_be_text(text, size):
    cache = Cache(memory_limit=text, off_heap_limit="1TB", disk_limit=text, scratch_limit="1GB")
    cache.off_heap_limit = text
    assert cache.memory_limit == cache.off_heap_limit == cache.storage().disk_limit == size
    assert cache.shrink(text) == 0


@pytest.mark.parametrize("text", ["", "1G", "1,5GB", "-1GB", "GB", "0GB", "1e9", "50%", "9" * 5000])
def test_a_size_that_could_mean_two_things_or_none_is_refused(text):
    with pytest.raises(errors.InvalidError, match="memory_limit"):
        Cache(memory_limit=text)


def test_a_path_may_begin_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    cache = Cache(spill_dirs=["~/spill"])
    cache.persist(TABLE, StorageLevel.DISK_ONLY).save("~/file")
    assert_identical(cache.open("~/file"), TABLE)
    assert sorted(os.listdir(tmp_path)) == ["file", "spill"]


# Each partition is slow until the build has been interrupted, or has taken as long as it is told.
SLOW_BUILD = """
import sys, time, pyarrow as pa, sluice
table, end = pa.table({"n": [1]}), time.monotonic() + float(sys.argv[1])
def read():
    time.sleep(0.06 * (time.monotonic() < end))
    return table
dataset = sluice.Cache().cache([read] * 1000, schema=table.schema)
try:
    dataset.count()
except KeyboardInterrupt:
    end = 0
    print("interrupted")
print(dataset.count())
"""


def test_a_long_build_shows_on_a_terminal_only_and_ctrl_c_erases_it():
    def start(seconds, stderr):
        command = [sys.executable, "-c", SLOW_BUILD, seconds]
        env = os.environ | {"TERM": "xterm", "SLUICE_PROGRESS": ""}
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, env=env)

    screen, terminal = pty.openpty()
    with start("1.5", subprocess.PIPE) as redirected, start("60", terminal) as watched:
        os.close(terminal)
        seen = b""
        while seen.count(b"of 1,000 partitions") < 2:
            seen += os.read(screen, 1000)
        watched.send_signal(signal.SIGINT)
        while not seen.endswith(b"\r\x1b[K\r"):
            seen += os.read(screen, 1000)
        assert seen.startswith(b"\rsluice: caching, ") and b"\n" not in seen
        assert watched.communicate()[0].split() == [b"interrupted", b"1000"]
        assert redirected.communicate() == (b"1000\n", b"")
    os.close(screen)


@pytest.mark.parametrize("setting", ["", "0"])
def test_a_notebook_gets_one_output_that_is_emptied(monkeypatch, setting):
    shown = []
    output = SimpleNamespace(update=lambda data, raw: shown.append(data["text/plain"]))
    ipython = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=None),
        display=SimpleNamespace(display=lambda data, raw, display_id: output),
    )
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setenv("SLUICE_PROGRESS", setting)
    meter = _progress.create()
    meter.update(12345, 1, 3, 2.2)
    meter.close()
    expected = ["sluice: caching, 12,345 rows, 1 of 3 partitions, 2 s", ""]
    assert shown == ([] if setting == "0" else expected)
