"""rg and the fallback give the same results."""

import os
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("rg")
seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)


def joined(parts, separator="", **sizes):
    return st.lists(st.sampled_from(parts), **sizes).map(separator.join)


def assert_engines_agree(project, tool, **arguments):
    with_rg = project.call(tool, **arguments)
    with patch.dict(os.environ, PATH=""):
        assert project.call(tool, **arguments) == with_rg


TREE = [folder + name for folder in ["", "a/", "b/", "a/a/", "a/b/", "a/b/a/"] for name in ["ab", ".b", "a.py"]]
RULE = st.tuples(
    st.sampled_from(["", "", "!"]),
    st.sampled_from(["", "", "/"]),
    joined(["a", "b", "ab", "*", "**", "a*", "?", "[ab]", "*.py"], "/", min_size=1, max_size=3),
    st.sampled_from(["", "", "/"]),
).map("".join)
IGNORE_FILES = st.dictionaries(
    st.sampled_from([".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"]),
    st.lists(RULE, min_size=1, max_size=4).map("\n".join),
    min_size=1,
)
TEXT = joined(["a", "b", "A", "é", "1", " ", "\t", ".", "/", "\n", "\n", "\r\n"], min_size=10, max_size=60)
ATOMS = ["a", "b+", "É", ".", ".*", r"\.", r"\w", r"\W", r"\s", r"\s*", r"\d?", "[^a]", "(a|1)"]
REGEX = st.tuples(
    st.sampled_from(["", "(?i)", "^", r"\b"]), joined(ATOMS, min_size=1, max_size=3), st.sampled_from(["", "$", r"\b"])
).map("".join)


@seeded
@given(IGNORE_FILES, st.sampled_from([".", "a", "a/b"]), st.sampled_from(["*", "*.py", "a/**"]))
def test_both_engines_see_the_same_files(new_project, ignore_files, path, pattern):
    project = new_project()
    project.write(dict.fromkeys(TREE, "") | ignore_files)
    assert_engines_agree(project, "glob", pattern=pattern, path=path)


@seeded
@given(st.lists(TEXT, min_size=3, max_size=3), REGEX)
def test_both_engines_match_the_same_lines(new_project, texts, pattern):
    project = new_project()
    project.write(dict(zip("abc", texts, strict=True)))
    assert_engines_agree(project, "grep", pattern=pattern)


def test_rg_does_the_work_when_it_is_installed(project):
    project.write({"a": "a" * 100 + "!"})
    assert "No line" in project.call("grep", {"command_seconds": 5}, pattern="(a+)+$")  # Python would never finish
