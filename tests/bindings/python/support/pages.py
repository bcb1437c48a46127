"""The code in the manual's pages."""

import doctest
import re
import textwrap


def blocks(page):
    """The language and the text of each."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, textwrap.dedent(text)) for language, text in found]


def run_page(page, without=None):
    """Its Python, as one session, but for the blocks that name `without`."""
    python = (text for language, text in blocks(page) if language == "pycon")
    text = "\n".join(each for each in python if not (without and without in each))
    session = doctest.DocTestParser().get_doctest(text, {}, page.name, page.name, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert result.attempted > 0
    assert result.failed == 0
