"""Exit, fork, subinterpreters, and one wheel for several versions of Python."""

import contextlib
import multiprocessing
import re
import subprocess
import sys
import threading
from pathlib import Path

import pyarrow as pa
import pytest

import sluice

PROLOGUE = """
import threading, time, pyarrow as pa, sluice
table, started = pa.table({"x": range(1000)}), threading.Event()
def slow():
    started.set()
    time.sleep(0.02)
    return table
def dataset(partition=slow, **settings):
    return sluice.Cache(**settings).cache([partition] * 200, schema=table.schema)
"""


def run(program):
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_python_exits_while_a_consumers_thread_reads_ahead():
    program = """
import pyarrow.dataset
for threads in 1, None:
    reader = pa.RecordBatchReader.from_stream(dataset(threads=threads))
    print(len(pyarrow.dataset.Scanner.from_batches(reader).head(1)))
"""
    assert run(PROLOGUE + program) == "1\n1\n"


def test_python_exits_while_daemon_threads_are_in_actions_and_exit_handlers_still_work():
    first = (
        "import atexit; atexit.register(lambda: print(dataset(lambda: table, threads=3).count()))"
    )
    program = """
for action in (
    dataset(threads=4).count,
    dataset().options(progress=lambda at: None).count,
    lambda: pa.table(dataset()),
    dataset(threading.Event().wait).count,
):
    threading.Thread(target=action, daemon=True).start()
started.wait()
"""
    assert run(first + PROLOGUE + program) == "200000\n"


def in_child(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join(30)
    process.kill()
    assert process.exitcode == 0


def test_a_child_that_is_forked_while_a_limit_is_being_set_can_set_one(cache, monkeypatch):
    inside, forked, set_limits = threading.Event(), threading.Event(), sluice._core.set_limits
    monkeypatch.setattr(sluice._core, "set_limits", lambda *_: (inside.set(), forked.wait()))
    thread = threading.Thread(target=setattr, args=(cache, "memory_limit", 2**30))
    thread.start()
    inside.wait()
    monkeypatch.setattr(sluice._core, "set_limits", set_limits)
    try:
        in_child(lambda: setattr(cache, "memory_limit", 2**20))
    finally:
        forked.set()
        thread.join()


def test_a_child_that_is_forked_during_a_callable_does_not_wait_for_it(cache):
    table, inside, forked = pa.table({"x": [1]}), threading.Event(), threading.Event()

    def partition():
        if not inside.is_set():
            inside.set()
            forked.wait()
        return table

    def child():
        with contextlib.suppress(sluice.Error):  # a clear refusal will do
            assert dataset.count() == 1

    dataset = cache.persist([partition], sluice.StorageLevel.NONE, schema=table.schema)
    thread = threading.Thread(target=dataset.count)
    thread.start()
    inside.wait()
    try:
        in_child(child)
    finally:
        forked.set()
        thread.join()


def test_a_subinterpreter_is_refused_and_the_main_one_goes_on():
    pytest.importorskip("_testcapi")
    program = """
import _testcapi, sluice
_testcapi.run_in_subinterp('''
try:
    import sluice
except ImportError as error:
    print(error, flush=True)
''')
print(sluice.Cache(threads=1).threads)
"""
    assert re.fullmatch(r".*subinterpreter.*\n1\n", run(program))


def test_the_module_needs_no_function_that_later_headers_stop_calling():
    """Python 3.11 reads "#" formats only in these, which the headers of 3.13 no longer name."""
    assert b"_SizeT" not in Path(sluice._core.__file__).read_bytes()


def test_python_exits_while_polars_reads_ahead():
    program = """
import polars as pl, sluice.polars
lazy = sluice.polars.scan(dataset()).filter(pl.first() % 2 == 0)
print(lazy.head(1).collect(engine="streaming").height)
"""
    assert run(PROLOGUE + program) == "1\n"


def test_python_waits_for_a_thread_of_polars_that_lingers_after_its_last_frame():
    program = """
import os, polars as pl, sluice.polars
from polars._utils.threading import FnPoolWrap
def call_and_linger(self, *arguments, call=FnPoolWrap.__call__, **named):
    try:
        return call(self, *arguments, **named)
    finally:
        if self.f.__name__ == "send_dfs":
            threading.main_thread().join()
            time.sleep(0.05)
            os.write(1, b"done")
FnPoolWrap.__call__ = call_and_linger
sluice.polars.scan(dataset()).filter(pl.first() % 2 == 0).head(1).collect(engine="streaming")
"""
    assert run(PROLOGUE + program) == "done"


def test_python_does_not_wait_for_ever_for_a_consumer_that_is_blocked():
    assert run("import sluice; visit = sluice._core.begin_visit()") == ""
