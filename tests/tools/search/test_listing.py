import pytest

from eca.tools.context import ToolError

FILES = ["a.py", "app/[id]/page.tsx", "src/b.py", "src/c.ts", "src/ui/d.test.ts", "src/ui/e.tsx"]


@pytest.mark.usefixtures("either_engine")
@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.py", ".", "a.py src/b.py"),
        ("**/*.py", ".", "a.py src/b.py"),
        ("./*.py", ".", "a.py"),
        ("src/*", ".", "src/b.py src/c.ts"),
        ("src/**/*.{ts,tsx}", ".", "src/c.ts src/ui/d.test.ts src/ui/e.tsx"),
        ("src/**.tsx", ".", "src/ui/e.tsx"),
        ("**/ui/**", ".", "src/ui/d.test.ts src/ui/e.tsx"),
        ("app/", ".", "app/[id]/page.tsx"),
        ("app/[id]/*.tsx", ".", "app/[id]/page.tsx"),
        ("[^a].p?", ".", "src/b.py"),
        ("{a.py,src/{b.py,c.ts}}", ".", "a.py src/b.py src/c.ts"),
        ("*.py, *.ts, !*.test.ts", ".", "a.py src/b.py src/c.ts"),
        ("ui/*.tsx", "src", "src/ui/e.tsx"),
        ("src/*.py", "src", "src/b.py"),
        ("WORKSPACE/*.py", ".", "a.py"),
    ],
)
def test_globs_mean_what_a_model_expects(project, pattern, path, expected):
    project.write(dict.fromkeys(FILES, ""))
    assert project.rows("glob", pattern=pattern.replace("WORKSPACE", str(project.root)), path=path) == expected.split()


@pytest.mark.parametrize("pattern", ["*.go", "--files", "../*", "[", "\0", "\ud800", "*a" * 40 + "b"], ids=ascii)
def test_a_glob_without_matches_says_what_to_try(project, pattern):
    project.write({"a" * 200: "", "../outside": ""})
    assert b"give it as `path`" in project.call("glob", pattern=pattern).encode()


def test_a_glob_with_a_million_choices_is_refused(project):
    with pytest.raises(ToolError, match="too many choices"):
        project.call("glob", pattern="{a,b}" * 20)


def test_long_listings_say_how_much_is_left_and_how_to_narrow_them(project):
    project.write({f"data/{number:03}.txt": "" for number in range(250)})
    assert project.rows("glob", pattern="*.txt")[199:] == [
        "data/199.txt",
        "[50 more files not shown, in data (50). Narrow `pattern` or `path`.]",
    ]
    assert project.rows("list_dir", path="data")[200:] == ["[50 more entries not shown. Narrow it with `glob`.]"]


def test_an_empty_folder_is_said_to_be_empty(project):
    assert project.call("list_dir") == "There is nothing in the workspace."


def test_listing_a_file_points_to_read(project):
    project.write({"a.py": ""})
    with pytest.raises(ToolError, match="Use `read`"):
        project.call("list_dir", path="a.py")
