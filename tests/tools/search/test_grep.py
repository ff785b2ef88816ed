import re

import pytest

from eca.config.harness import default_harness
from eca.tools.context import ToolContext, ToolError
from eca.tools.search.grep import grep

pytestmark = pytest.mark.usefixtures("either_engine")


def test_matches_come_in_order_of_path_and_line(project):
    project.write({"b.py": "x = 1\ny\n  x = 2", "a/c.txt": "x\n"})
    assert project.rows("grep", pattern="x") == ["a/c.txt:1:x", "b.py:1:x = 1", "b.py:3:  x = 2"]
    assert project.rows("grep", pattern="x", include="*.txt") == ["a/c.txt:1:x"]


@pytest.mark.parametrize(
    ("pattern", "content", "shown"),
    [
        ("--version", b"rg --version", "rg --version"),
        ("(?i)CAFÉ", "café".encode(), "café"),
        ("^a$", b"\xef\xbb\xbfa\r\nab\r\n", "a"),
        ("caf", b"caf\xe9", "caf\ufffd"),
        ("a(?!b)", b"ac\nab", "ac"),
        (r"(\w)\1", b"aa\nab", "aa"),
        (r"\"a\/b\"", b'"a/b"', '"a/b"'),
        ("interface{}", b"interface{}", "interface{}"),
        ("^[[:upper:]][[:punct:]]", b"A]\na]", "A]"),
    ],
)
def test_regex_dialects_and_text_formats_are_understood(project, pattern, content, shown):
    project.write({"a": content})
    assert project.call("grep", pattern=pattern) == f"a:1:{shown}"


def test_binary_files_are_skipped_wherever_their_first_nul_is(project):
    project.write({"early": b"\0needle\n", "late": b"needle\n" + b"text\n" * 50_000 + b"\0", "text": "needle"})
    assert project.call("grep", pattern="needle") == "text:1:needle"
    assert "binary" in project.call("grep", pattern="needle", path="early")


def test_a_named_log_is_searched_past_a_stray_nul(project):
    project.write({"log": b"text\n" * 50_000 + b"\0\nneedle\n"})
    assert project.call("grep", pattern="needle", path="log") == "log:50002:needle"


def test_a_long_line_is_clipped_around_the_match(project):
    project.write({"min.js": "é" * 50_000 + "needle" + "x" * 50_000})
    assert project.call("grep", pattern="needle") == f"min.js:1:…{'é' * 80}needle{'x' * 154}…"


@pytest.mark.parametrize("limit", [300, 1000, 12_000])
def test_a_capped_result_fits_and_accounts_for_every_line(project, limit):
    project.write({f"{name}.txt": "needle\n" * 150 for name in "abcdef"})
    result = project.call("grep", {"output_chars": limit}, pattern="needle")
    *rows, note = result.split("\n")
    assert len(result) <= limit
    assert len(rows) + int(re.match(r"\[(\d+) more lines", note)[1]) == 900
    assert "Narrow `pattern`, `path` or `include`" in note


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"pattern": "NEEDLE"}, "(?i)"),
        ({"pattern": r"needle\nthread"}, "cannot span lines"),
        ({"pattern": r"needle\|thread"}, "for alternatives"),
        ({"pattern": "\0"}, "No line"),
        ({"pattern": "needle", "include": "py"}, "matches `include`"),
    ],
)
def test_no_match_comes_with_the_likely_reason(project, arguments, hint):
    project.write({"a.py": "needle\nthread\n"})
    assert hint in project.call("grep", **arguments)


@pytest.mark.parametrize("pattern", ["price(", "*.py", "a{99999999999999999999}", ""])
def test_a_bad_regex_is_refused_with_a_remedy(project, pattern):
    with pytest.raises(ToolError, match=r"put \\ before it|Give a regex"):
        project.call("grep", pattern=pattern)


def test_a_runaway_regex_is_stopped(project):
    project.write({"a": "a" * 100 + "!"})
    with pytest.raises(ToolError, match="stopped after"):
        project.call("grep", {"command_seconds": 0.3}, pattern="(?=a)(a+)+$")


def test_context_lines_are_shown_once(tmp_path):
    (tmp_path / "a").write_text("".join(f"{'hit' if n in (2, 3, 9) else 'x'}\n" for n in range(1, 10)))
    found = grep(ToolContext(tmp_path, default_harness().tools), "hit", context_lines=1)
    assert found.split("\n") == ["1-x", "a:2:hit", "a:3:hit", "4-x", "--", "8-x", "a:9:hit"]
