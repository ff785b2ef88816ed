from contextlib import ExitStack, closing

import pytest

from tests.frontends.acp.editor import Editor


@pytest.fixture
def connect(world):
    """Starts `eca acp` with these flags."""
    with ExitStack() as opened:
        yield lambda *flags: opened.enter_context(closing(Editor(world, *flags)))


@pytest.fixture
def editor(connect):
    """An editor with a new session."""
    editor = connect()
    editor.new()
    return editor
