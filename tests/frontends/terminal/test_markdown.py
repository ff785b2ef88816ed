from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from eca.frontends.terminal.markdown import BlockSplitter, markdown

PIECES = ["text\n", "\n", "```\n", "````py\n", "~~~\n", "- item\n", "  more\n", "# Title\n", "a `b` c", "| a |\n"]
DOCUMENTS = st.lists(st.sampled_from(PIECES)).map("".join)


def cut(text, size):
    blocks = BlockSplitter()
    return [*(blocks.add(text[start : start + size]) for start in range(0, len(text), size)), blocks.end()]


@given(DOCUMENTS, st.integers(1, 9))
def test_however_a_stream_is_chunked_nothing_is_lost(text, size):
    assert "\n".join(cut(text, size)).split() == text.split()


def test_a_fence_and_a_list_item_are_never_cut():
    text = "Intro\n\n````\na\n\n```\n\nb\n````\n\n- item\n\n  more\n\nEnd"
    assert list(filter(None, cut(text, 3))) == ["Intro", "````\na\n\n```\n\nb\n````", "- item\n\n  more", "End"]


@given(st.lists(st.sampled_from([*PIECES, "\x1b[2J", "&#27;", "&#x202e;", "[a](b)", "\x9b"])).map("".join))
def test_markdown_gives_no_control_character(text):
    assert all(line.plain.replace("\ufffd", "").isprintable() for line in markdown(text, Console(width=30)))
