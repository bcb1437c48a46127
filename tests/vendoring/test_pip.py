"""The Python package, installed on a machine that has only a compiler and Python."""

import sys
import venv
import zipfile

import pytest

from tools import ANSWER, HERE, ROOT, needed, run, symbols

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def home(checkout, tmp_path_factory):
    """Where one command has installed it into `venv`. pip leaves the wheel in `cache`."""
    home = tmp_path_factory.mktemp("pip")
    venv.create(home / "venv", symlinks=True)
    commit = run("git", "rev-parse", "HEAD", cwd=checkout).strip()
    install = [*PIP, "--python", home / "venv/bin/python", "install", "--no-compile"]
    options = {"cmake.build-type": "None", "build-dir": home / "build"}
    install += [f"--config-settings={name}={value}" for name, value in options.items()]
    install += ["--cache-dir", home / "cache", "--constraint", ROOT / "requirements.txt"]
    url = f"git+{checkout.as_uri()}@{commit}"
    run(HERE / "bare", home / "disguise", *install, url, cwd=home, PYTHONPATH="")
    return home


@pytest.fixture(scope="module")
def wheel(home):
    (wheel,) = home.glob("cache/wheels/**/sluice_cache-*-cp311-abi3-*.whl")
    return wheel


def python(home, *arguments):
    return run(home / "venv/bin/python", "-I", *arguments, cwd=home)


def test_the_example_of_the_readme_runs(home):
    before_sql, _ = (ROOT / "README.md").read_text().split(">>> import sluice_duckdb")
    (home / "readme.txt").write_text(before_sql.replace("```", "\n"))
    report = python(home, "-m", "doctest", "-v", "readme.txt")
    assert "import pyarrow" in report
    assert report.endswith("Test passed.\n")


def test_the_downloaded_dependencies_run(home, hosts):
    assert python(home, hosts / "consumer.py") == ANSWER


def test_the_compiler_read_the_downloaded_headers_and_no_others(home):
    files = set(run("ninja", "-C", home / "build", "-t", "deps").split())
    for header in "/simde/simde-common.h", "/xxhash.h", "/zstd.h":
        (path,) = (path for path in files if path.endswith(header))
        assert path.startswith(str(home / "build/sources"))


def test_the_package_works_without_pyarrow(home, tmp_path):
    saved = str(tmp_path / "saved")
    table = "pyarrow.table({'a': [1, 2, 3]})"
    python(home, "-c", f"import pyarrow, sluice; sluice.Cache().cache({table}).save({saved!r})")
    without = "import sys; sys.modules['pyarrow'] = None; import sluice"
    count = f"sluice.Cache().open({saved!r}).filter(sluice.col('a') > 1).count()"
    assert python(home, "-c", f"{without}; print({count})") == "2\n"


def test_the_wheel_holds_the_package_and_the_licences(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "sluice/py.typed" in names
    assert all(name.startswith(("sluice/", "sluice_cache-")) for name in names)
    licences = {name.split("/")[-1] for name in names if "/licenses/" in name}
    assert licences == {"LICENSE", "simde.txt", "xxhash.txt", "zstd.txt"}


def test_the_wheel_is_self_contained(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        extension = archive.extract("sluice/_core.abi3.so", tmp_path)
    api = (HERE / "exported-symbols.txt").read_text().split()
    assert symbols(extension, "--dynamic") == {"PyInit__core", *api}
    assert needed(extension) - {"ld", "libm", "libpthread"} == {"libc"}
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert 'is consistent with the following platform tag: "manylinux_' in verdict
