import pytest

pytest.register_assert_rewrite("harness")
import harness  # noqa: E402


@pytest.fixture
def spark():
    """Every test also checks that its tasks gave back all their native memory."""
    spark = harness.session(harness.LOCAL)
    yield spark
    spark.catalog.clearCache()
    assert harness.native_bytes(spark) == 0


@pytest.fixture(scope="session", autouse=True)
def native_library():
    """Loaded up front, so that its memory can be counted before the first task."""
    harness.session(harness.LOCAL)._jvm.sluice.spark.Native.load()
