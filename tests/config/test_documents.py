import pytest
from hypothesis import given
from hypothesis import strategies as st

from eca.config.agent_files import read_agent
from eca.config.documents import read_document
from eca.core.errors import UsageError


def saved(folder, text):
    (folder / "a.md").write_text(text)
    return folder / "a.md"


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("argument-hint: [a] [b]", "[a] [b]"),
        ("argument-hint: [message]", "[message]"),
        ("description: Fix issue #12 fast", "Fix issue #12 fast"),
        ("description: Fix\n  issue #12\n  fast", "Fix issue #12 fast"),
        ("description: [WIP] Fix it", "[WIP] Fix it"),
        ('description: "Fix" it # soon', '"Fix" it'),
        ('description: "Fix # it: now"', "Fix # it: now"),
        ("description: >\n  Fix #12\n  fast", "Fix #12 fast\n"),
        ("constraints:\n  - Cite #12 # always\n  - Be brief", ["Cite #12", "Be brief"]),
        ("color: #ff8800", "#ff8800"),
        ("model: small #cheap", "small"),
    ],
)
def test_a_value_is_loaded_as_it_was_meant(tmp_path, typed, value):
    fields, body = read_document(saved(tmp_path, f"---\n{typed}\nname: a\n---\nBody"))
    assert (list(fields.values()), body) == ([value, "a"], "Body")


def test_horizontal_rules_are_not_front_matter(tmp_path):
    text = "# Title\n\n---\nNote: be brief.\n---\nMore"
    assert read_document(saved(tmp_path, text)) == ({}, text)


LINES = st.lists(st.sampled_from(["", " ", "# Note", "<!-- a -->", "<!--", "Text", "---", "```yaml"]), max_size=3)


@given(LINES, st.sampled_from(["---", "--- ", " ---", "----", "\u2014", ""]), st.sampled_from(["", "name: a\n"]))
def test_a_restriction_holds_or_the_file_is_refused_whatever_comes_before_it(tmp_path_factory, above, fence, name):
    text = "\n".join([*above, fence, f"{name}read_only: true", "---", "Be brief."])
    try:
        agent, _ = read_agent(saved(tmp_path_factory.getbasetemp(), text))
    except UsageError as error:
        assert "front matter" in str(error)
    else:
        assert agent.read_only
