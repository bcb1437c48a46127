"""Appends to an extension what DuckDB reads before it loads one: eight fields, and a signature."""

import platform
import re
import sys
from pathlib import Path

SYSTEMS = {"Linux": "linux", "Darwin": "osx"}
MACHINES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}


def footer() -> bytes:
    (version,) = re.findall(r"duckdb==(\S+)", Path(__file__).with_name("sources.txt").read_text())
    target = f"{SYSTEMS[platform.system()]}_{MACHINES[platform.machine()]}"
    fields = ["", "", "", "CPP", "", f"v{version}", target, "4"]
    return b"".join(field.encode().ljust(32, b"\0") for field in fields) + bytes(256)


if __name__ == "__main__":
    with open(sys.argv[1], "ab") as extension:
        extension.write(footer())
