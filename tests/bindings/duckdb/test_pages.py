"""The manual's SQL runs."""

import pytest

from pages import run_page
from support import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/duckdb.md"])
def test_python_does_what_the_page_shows(page):
    run_page(ROOT / page)
