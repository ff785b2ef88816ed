import os
import signal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from eca.config.harness import default_harness
from eca.tools import editing, files
from eca.tools.context import ToolContext, ToolError
from tests.support.model import DONE, call

FLAGS = ("--yes", "--verify", "true")


@pytest.fixture
def context(tmp_path):
    return ToolContext(tmp_path, default_harness().tools)


def edit(path, old, new):
    return call("edit", path=path, old_string=old, new_string=new)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\n"),
        (b"a\r\nb\r\n", "b", "b\nc", b"a\r\nb\r\nc\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nB", b"a\r\nB\r\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", b"A\r\nb\nc\r\nD\n"),
        (b"\xef\xbb\xbfa\n", "a", "A", b"\xef\xbb\xbfA\n"),
        (b"caf\xe9 = 1", "1", "2", b"caf\xe9 = 2"),
        (b"\xc3\xa9 \xff a", "a", "\xe9", b"\xc3\xa9 \xff \xc3\xa9"),
        ("cafe\u0301 = cafe".encode(), "caf\xe9", "tea", b"tea = cafe"),
        (b"a.b\n", "a.b", r"\1\g<0>", b"\\1\\g<0>\n"),
    ],
)
def test_an_edit_keeps_every_other_byte(before, old, new, after):
    assert editing.replace(before, old, new)[0] == after


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\n", "x\ny\n", b"\xef\xbb\xbfx\r\ny\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nnew\nc\n", b"a\r\nb\nnew\r\nc\r\n"),
        (b"# caf\xe9\nx = 1\n", "# caf\ufffd\nx = 2\n", b"# caf\xe9\nx = 2\n"),
    ],
)
def test_a_write_keeps_the_bom_the_endings_and_the_lines_that_it_leaves(before, content, after):
    assert editing.overwrite(before, content) == after


@given(st.binary(max_size=40), st.binary(max_size=40), st.text(st.characters(codec="ascii", exclude_characters="\r\n")))
def test_bytes_around_an_edit_are_kept_whatever_they_are(before, after, new):
    assume(b"<OLD>" not in before + after and new != "<OLD>")
    assert editing.replace(before + b"<OLD>" + after, "<OLD>", new)[0] == before + new.encode() + after


@given(st.lists(st.sampled_from([b"a", b"\xe9", b"\n", b"\r\n", "\u20ac".encode()])).map(b"".join), st.booleans())
def test_writing_back_what_was_read_changes_nothing(data, bom):
    data = b"\xef\xbb\xbf" * bom + data
    assert editing.overwrite(data, data.decode("utf-8-sig", "replace").replace("\r\n", "\n")) == data


@pytest.mark.parametrize(
    ("before", "old", "told"),
    [
        (
            b"def f():\n\treturn 1\n",
            "def f():\n    return 1",
            "tabs where you have spaces.*\n1\tdef f.*\n2\t\treturn 1",
        ),
        (b"x\ntotal = price * count\ny\n", "total = price * amount", "nearest text is:\n2\ttotal = price \\* count"),
        (b"x\ny\nx\n", "x", "2 times, at lines 1, 3"),
        (b"aaa", "aa", "2 times"),
        (b"one\rtwo\r", "one\ntwo", "bare CR"),
        (b"one", "something else", "Nothing in the file is like it"),
        (b"", "x", "Nothing in the file is like it"),
        (b"one", "", "empty"),
    ],
)
def test_a_failed_match_says_what_is_there(before, old, told):
    with pytest.raises(ToolError, match=told):
        editing.replace(before, old, "new")


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "shift_jis", "gbk", "cp1251"]),
    st.text("aA\\ \nД表ア", max_size=12),
    st.sampled_from(["a", "A", "\\", "x = 1"]),
    st.sampled_from(["b", "Ж", "日本"]),
)
def test_an_edit_gives_the_right_bytes_in_the_files_encoding_or_is_refused(tmp_path_factory, encoding, body, old, new):
    context = ToolContext(tmp_path_factory.getbasetemp(), default_harness().tools)
    before = f"# Ы\nx = 1 {body}".encode(encoding, "ignore")
    assume(old in before.decode(encoding))
    (context.workspace / "a").write_bytes(before)
    try:
        after = files.edit(context, "a", old, new, replace_all=True).files[0].after
    except ToolError as error:
        assert "UTF-8" in str(error) and not encoding.startswith("utf-8")
    else:
        assert after.decode(encoding) == before.decode(encoding).replace(old, new)


@pytest.mark.parametrize("encoding", ["utf-16", "shift_jis"])
def test_every_tool_names_the_cause_when_a_file_is_not_utf8(context, encoding):
    (context.workspace / "a").write_bytes("# 表\nx = 1\n".encode(encoding))
    assert "iconv" in files.read(context, "a").text
    for change in (
        lambda: files.write(context, "a", "# 表\nx = 2\n"),
        lambda: files.write(context, "a", "# \ufffd\\ changed\nx = 1\n"),
        lambda: files.edit(context, "a", "1", "'日本'"),
        lambda: files.edit(context, "a", "\\", "/"),  # the second byte of 表 in Shift-JIS
        lambda: files.apply_patch(context, [files.Edit(path="a", old_string="1", new_string="'日本'")]),
    ):
        with pytest.raises(ToolError, match="UTF-8"):
            change()


@pytest.mark.parametrize(("on_disk", "called"), [("e\u0301", "\xe9"), ("\xe9", "e\u0301")])
def test_a_name_in_either_unicode_form_is_one_file(context, on_disk, called):
    (context.workspace / on_disk).mkdir()
    (context.workspace / on_disk / f"{on_disk}.txt").write_text("one")
    assert files.read(context, f"{called}/{called}.txt").text == "1\tone"
    assert files.write(context, f"{called}/{called}.txt", "two").files[0].before == b"one"
    assert context.resolve(f"{called}/new").parent.is_dir()


def test_ecaignore_hides_a_name_in_either_unicode_form(world):
    world.write({".ecaignore": "r\xe9sum\xe9\n", "re\u0301sume\u0301": "private"})
    world.run([call("read", path="r\xe9sum\xe9") + call("read", path="re\u0301sume\u0301"), DONE])
    assert ["hidden" in text for text in world.model.results] == [True, True]


def test_read_numbers_and_pages_lines(context):
    (context.workspace / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\x0c\r\nthree")
    assert files.read(context, "a").text == "1\tone\n2\ttwo\x0c\n3\tthree"
    assert files.read(context, "a", offset=2, limit=1).text == "2\ttwo\x0c\n[Lines 2-2 of 3.]"
    with pytest.raises(ToolError, match="it has 3 lines"):
        files.read(context, "a", offset=9)


def test_read_is_bounded_and_names_what_it_does_not_show(context):
    (context.workspace / "long").write_text("x" * 100_000 + "\n" + "line\n" * 100_000)
    (context.workspace / "binary").write_bytes(b"\x89PNG\0\0")
    os.mkfifo(context.workspace / "pipe")
    text = files.read(context, "long").text
    assert len(text) <= context.limits.read_chars and "98,000 more characters" in text and "offset=" in text
    assert "binary file of 6 bytes" in files.read(context, "binary").text
    for path, told in {"pipe": "not a regular file", ".": "list_dir"}.items():
        with pytest.raises(ToolError, match=told):
            files.read(context, path)


def test_links_and_modes_survive_an_edit(world):
    world.sh("echo one > real; chmod 755 real; ln real hard; ln -s real first; ln -s first second")
    assert world.run([edit("second", "one", "two"), DONE], *FLAGS).result["changed_files"] == ["real"]
    assert (world.work / "second").is_symlink() and world.read("hard") == world.read("real") == "two\n"
    assert (world.work / "real").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(("meanwhile", "content"), [("touch a", "mine\n"), ("echo theirs > a", "theirs\n")])
def test_a_file_is_refused_only_if_its_content_changed_since_it_was_read(world, meanwhile, content):
    world.write({"a": "one\n"})
    world.run(
        [
            call("read", path="a"),
            call("ask_user", question="Ready?"),
            call("write", path="./a", content="mine\n"),
            DONE,
        ],
        *FLAGS,
    )
    world.sh(meanwhile)
    world.go("answer", "yes")
    assert world.read("a") == content


def test_two_edits_of_one_file_in_one_reply_both_land(world):
    world.write({"a": "one\n"})
    world.run([call("read", path="a") + edit("a", "one", "two") + edit("a", "two", "three"), DONE], *FLAGS)
    assert world.read("a") == "three\n"


def test_a_path_that_cannot_be_written_is_a_result_and_leaves_nothing(world):
    world.write({"file": ""})
    paths = ["file/inner", "new/" + "x" * 300, "nul\0", "."]
    script = [*(call("write", path=path, content="x") for path in paths), DONE]
    assert world.run(script, *FLAGS).status == "answered"
    assert [path.name for path in world.work.iterdir()] == ["file"]


def patch(*edits):
    return call(
        "apply_patch", edits=[dict(zip(("path", "old_string", "new_string"), each, strict=True)) for each in edits]
    )


def test_a_patch_is_all_or_nothing(world):
    world.write({"a": "one\n", "b": "two\n"})
    good = [("a", "one", "1"), ("new/c", "", "three\n"), ("./a", "1", "uno"), ("b", "two", "2")]
    script = [
        patch(*good, ("b", "absent", "x")),
        patch(("d", "", "x"), ("d/e", "", "x")),
        call("ask_user", question="Look?"),
    ]
    assert world.run([*script, patch(*good), DONE], *FLAGS).result["changed_files"] == []
    assert "Edit 5 of 5, in b" in world.model.results[0] and sorted(p.name for p in world.work.iterdir()) == ["a", "b"]
    world.go("answer", "yes")
    assert [world.read(name) for name in ("a", "b", "new/c")] == ["uno\n", "2\n", "three\n"]


@pytest.mark.parametrize(("meanwhile", "expected"), [("true", ["1\n", "2\n"]), ("echo mine > b", ["one\n", "mine\n"])])
def test_a_patch_killed_between_its_files_ends_whole_or_undone(world, meanwhile, expected):
    world.write({"a": "one\n", "b": "two\n"})
    script = [patch(("a", "one", "1"), ("b", "two", "2")), DONE]
    assert world.run(script, *FLAGS, ECA_FAULT="file.drafted:2").code == -signal.SIGKILL
    world.sh(meanwhile)
    world.go()
    assert [path.read_text() for path in sorted(world.work.iterdir())] == expected


@pytest.mark.parametrize(
    ("name", "before", "after", "told"),
    [
        ("a.py", "if x:\n    y()\n", "if x:\ny()\n", "line 2: expected an indented block"),
        ("a.json", '{"a": 1}', '{"a": 1,}', "line 1"),
        ("a.toml", "a = 1\n", "a = \n", "line 1"),
        ("a.ts", "f(1);\n", "f(1);\ng(1;\n", "line 2: `)` is missing"),
        ("a.go", "package a\n", "package a\nfunc f( {\n", "line 2"),
        ("a.py", "x = 1\n", "x = '\\d'\n", None),
        ("broken.py", "def (\n", "def (\nx = 1\n", None),
        ("a.txt", "", "def (", None),
    ],
)
def test_a_syntax_error_is_reported_only_if_the_change_brought_it(context, name, before, after, told):
    (context.workspace / name).write_text(before)
    text = files.write(context, name, after).text
    assert "syntax error" in text and told in text if told else "syntax error" not in text
