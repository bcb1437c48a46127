import os
import sys

import pytest

pytest.register_assert_rewrite("harness")
import harness  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "long: left out of ./dev test --ci")
    config.addinivalue_line("markers", "smoke: what ./dev test --ci runs on Spark 3.5 too")


@pytest.fixture(scope="session")
def local_directory(tmp_path_factory):
    """Where Spark keeps the blocks that are on disk."""
    return tmp_path_factory.mktemp("blocks")


@pytest.fixture(scope="session", autouse=True)
def jvm(local_directory):
    """Starts it, and loads the library so that its memory can be counted before the first task."""
    os.environ.update(
        # For every JVM that a test starts. None runs long enough to repay the optimizing compiler.
        JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        PYSPARK_PYTHON=sys.executable,
        SPARK_HOME=str(harness.SPARK_HOME),
        SPARK_LOCAL_DIRS=str(local_directory),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_SCALA_VERSION="2.13" if harness.VERSION >= (4, 0) else "2.12",
    )
    harness.session(harness.LOCAL)._jvm.sluice.spark.Library.load()


@pytest.fixture
def spark():
    """Every test also checks that its tasks gave back all their native memory."""
    spark = harness.session(harness.LOCAL)
    yield spark
    spark.catalog.clearCache()
    assert harness.native_bytes(spark) == 0
