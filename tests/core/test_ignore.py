import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eca.core.ignore import walk

NAMES = ["a", "b", "ab", ".a", "a b"]
GLOBS = [*NAMES, "*", "**", "a*", "*b", "?", "[ab]", "*.py"]
FILES = st.lists(
    st.builds(
        lambda folders, name: "/".join([*folders, name]),
        st.lists(st.sampled_from(NAMES[:3]), max_size=3),
        st.sampled_from([".a", "a b", "bb", "a.py"]),
    ),
    min_size=6,
    max_size=20,
)
PATTERN = st.tuples(
    st.sampled_from(["", "", "!"]),
    st.sampled_from(["", "", "/"]),
    st.lists(st.sampled_from(GLOBS), min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/", " "]),
).map("".join)
IGNORE_FILES = st.dictionaries(
    st.sampled_from([".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"]),
    st.lists(PATTERN, min_size=1, max_size=5).map("\n".join),
    min_size=1,
)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def walked(root):
    return [str(path.relative_to(root)) for path in walk(root)]


def git(root, *arguments):
    clean = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(["git", *arguments], cwd=root, env=clean, capture_output=True, text=True, check=True).stdout


def assert_agrees_with_git(root, files):
    git(root, "init", "-q", "--template=")
    write(root, files)
    assert sorted(walked(root)) == sorted(git(root, "ls-files", "-coz", "--exclude-standard").split("\0")[:-1])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(FILES, IGNORE_FILES)
def test_a_walk_lists_what_git_lists(tmp_path_factory, files, ignore_files):
    assert_agrees_with_git(tmp_path_factory.mktemp("repository"), dict.fromkeys(files, "") | ignore_files)


@pytest.mark.parametrize(
    "text",
    [
        "*\n!*/\n!*.py",
        "a/**\n!a/keep.py",
        "*.txt\n!a",
        "a/\n!a/keep.py",
        "\ufeff*.txt\r\ntop.py\r\n",
        "[\n\\\n!\n/\n[z-a]\n*.txt",
        "# top.py\n\\#odd\n\\!odd\nodd\\ ",
    ],
)
def test_idioms_and_oddities_mean_what_they_mean_to_git(tmp_path, text):
    files = ["top.py", "top.txt", "a/keep.py", "a/other.txt", "a/b/deep.py", "#odd", "!odd", "odd "]
    assert_agrees_with_git(tmp_path, dict.fromkeys(files, "") | {".gitignore": text})


def test_caches_are_left_out_and_gitignore_counts_without_a_repository(tmp_path):
    write(tmp_path, {".gitignore": "*.log", "a.log": "", "a.py": "", "web/node_modules/x.js": ""})
    assert walked(tmp_path) == [".gitignore", "a.py"]


def test_a_subfolder_inherits_the_rules_of_its_repository(tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": "/app/out\n*.log", "app/out": "", "app/a.log": "", "app/a.py": ""})
    assert walked(tmp_path / "app") == ["a.py"]


def test_a_project_that_an_outer_repository_ignores_keeps_only_its_own_rules(tmp_path):
    write(tmp_path, {".git/HEAD": "", ".gitignore": "*", "app/.gitignore": "*.log", "app/a.log": "", "app/a.py": ""})
    assert walked(tmp_path / "app") == [".gitignore", "a.py"]


def test_links_are_listed_and_not_followed(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    assert walked(tmp_path) == ["loop"]


def test_a_fifo_named_gitignore_is_not_read(tmp_path):
    os.mkfifo(tmp_path / ".gitignore")
    assert walked(tmp_path) == [".gitignore"]
