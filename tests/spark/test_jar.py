"""What the jar asks of an executor's machine."""

import re
import subprocess
import zipfile

import pytest
from harness import JAR


@pytest.mark.parametrize(("platform", "machine"), [("x86_64", "X86-64"), ("aarch64", "AArch64")])
def test_each_library_needs_only_the_c_library(tmp_path, platform, machine):
    with zipfile.ZipFile(JAR) as jar:
        library = jar.extract(f"sluice/spark/native/linux-{platform}/libsluice_jni.so", tmp_path)
    elf = subprocess.check_output(["readelf", "-hdW", "--dyn-syms", library], text=True)
    assert re.search(rf"Machine:.*{machine}", elf)
    needed = set(re.findall(r"\(NEEDED\).*\[(.*?)[-.]", elf))
    assert needed - {"ld", "libm", "libpthread"} == {"libc"}
    assert re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ (\S+)", elf) == ["JNI_OnLoad"]
