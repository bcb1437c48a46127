"""What the jar asks of a machine, and of a user."""

import json
import os
import re
import subprocess
import sys
import zipfile

import linkage
import pytest
from harness import COMMON, JAR, JARS, ROOT, SPARK_HOME, VERSION


@pytest.mark.parametrize(("platform", "machine"), [("x86_64", "X86-64"), ("aarch64", "AArch64")])
def test_each_library_needs_only_the_c_library(tmp_path, platform, machine):
    with zipfile.ZipFile(JAR) as jar:
        library = jar.extract(f"sluice/spark/native/linux-{platform}/libsluice_jni.so", tmp_path)
    elf = subprocess.check_output(["readelf", "-hdW", "--dyn-syms", library], text=True)
    assert re.search(rf"Machine:.*{machine}", elf)
    needed = set(re.findall(r"\(NEEDED\).*\[(.*?)[-.]", elf))
    assert needed - {"ld", "libm", "libpthread"} == {"libc"}
    assert re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ (\S+)", elf) == ["JNI_OnLoad"]


@pytest.mark.smoke
def test_this_spark_has_everything_that_the_jar_names_outside_its_shims():
    broken = linkage.broken_links(JAR, (SPARK_HOME / "jars").glob("*.jar"))
    assert [link for link in broken if "Shim" not in link.origin] == []


def test_the_manual_gets_from_nothing_to_a_cached_table(tmp_path):
    manual = tmp_path / "spark.txt"
    check = """
>>> orders._jdf.queryExecution().withCachedData().cacheBuilder().serializer().getClass().getName()
'sluice.spark.CacheSerializer'
"""
    text = (ROOT / "docs/spark.md").read_text().replace(JARS[4].name, JAR.name)
    manual.write_text(text.replace("```", "") + check)
    subprocess.run([sys.executable, "-m", "doctest", manual], cwd=ROOT, check=True)


# Prints a line for each set of settings that it is given: what came of caching a table with them.
PROGRAM = """
import json, sys
from pyspark.sql import SparkSession

for settings in json.loads(sys.argv[1]):
    try:
        with SparkSession.Builder().config(map=settings).getOrCreate() as spark:
            outcome = spark.range(0, 100, 1, 1).cache().where("id < 7").count()
    except Exception as error:
        outcome = str(error)
    print(json.dumps(outcome))
"""


def outcomes_in_a_new_jvm(*sessions, before=()):
    settings = [COMMON | {"spark.master": "local[1]"} | session for session in sessions]
    command = [*before, sys.executable, "-c", PROGRAM, json.dumps(settings)]
    environment = {key: value for key, value in os.environ.items() if key != "SPARK_LOCAL_DIRS"}
    output = subprocess.check_output(command, env=environment, text=True)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.smoke
def test_the_jar_for_another_spark_names_the_right_one():
    (wrong,) = set(JARS.values()) - {JAR}
    if not wrong.exists():
        pytest.skip(f"{wrong.name} is not built")
    (error,) = outcomes_in_a_new_jvm({"spark.jars": str(wrong)})
    assert f"{wrong.name} does not work on Spark {VERSION[0]}.{VERSION[1]}." in error
    assert f"Use {JAR.name}." in error


def outcomes_with_noexec(tmp_path, *sessions):
    """The JVM's temporary folder and its working directory are on a mount that is noexec."""
    mount = tmp_path / "noexec"
    mount.mkdir()
    # The mount is seen by this process and its children alone.
    script = 'mount -t tmpfs -o noexec tmpfs "$0" && cd "$0" && exec "$@"'
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, mount]
    temporary = {"spark.driver.defaultJavaOptions": f"-Djava.io.tmpdir={mount}"}
    return outcomes_in_a_new_jvm(*(temporary | session for session in sessions), before=unshare)


def test_with_noexec_everywhere_the_error_names_a_setting_that_works(tmp_path):
    folder = tmp_path / "chosen"
    folder.mkdir()
    error, count = outcomes_with_noexec(tmp_path, {}, {"spark.sluice.libraryDir": str(folder)})
    assert re.search(r"Set spark\.sluice\.libraryDir to a folder .* not mounted noexec", error)
    assert f"{tmp_path}/noexec: java.lang.UnsatisfiedLinkError" in error
    assert count == 7
    assert list(folder.iterdir()) == []


@pytest.mark.long
def test_with_a_noexec_temporary_folder_the_library_loads_from_sparks_own(tmp_path):
    assert outcomes_with_noexec(tmp_path, {"spark.local.dir": str(tmp_path / "local")}) == [7]
