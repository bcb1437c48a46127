"""The Python package, installed into an environment that has nothing else of the project's."""

import sys
import venv
import zipfile

import pytest

from tools import ANSWER, ROOT, run, symbols

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
UNOPTIMISED = "--config-settings=cmake.build-type=None"


@pytest.fixture
def assert_installs(hosts, tmp_path):
    def assert_installs(*arguments):
        venv.create(tmp_path / "clean", symlinks=True)
        python = tmp_path / "clean/bin/python"
        pinned = ["--no-compile", "--constraint", ROOT / "requirements.txt", "pyarrow"]
        run(*PIP, "--python", python, "install", *pinned, *arguments, PYTHONPATH="")
        assert run(python, "-I", hosts / "consumer.py") == ANSWER

    return assert_installs


def test_a_wheel(checkout, assert_installs, tmp_path):
    run(*PIP, "wheel", "--no-build-isolation", UNOPTIMISED, "--wheel-dir", tmp_path, checkout)
    (wheel,) = tmp_path.glob("sluice_cache-*-cp311-abi3-*.whl")
    assert_installs(wheel)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        extension = archive.extract("sluice/_core.abi3.so", tmp_path)
    assert "sluice/py.typed" in names
    assert all(name.startswith(("sluice/", "sluice_cache-")) for name in names)
    assert symbols(extension, "--dynamic") == {"PyInit__core"}


def test_a_git_url(checkout, assert_installs):
    assert_installs(UNOPTIMISED, f"git+{checkout.as_uri()}")
