"""Which files the tools see."""

import os
import shutil
import subprocess

import pytest

from eca.tools.context import ToolError

pytestmark = pytest.mark.usefixtures("either_engine")


def searched(project, **arguments):
    rows = project.rows("grep", pattern="needle", **arguments)
    return [row.partition(":")[0] for row in rows if ":1:" in row]


def needles(*names):
    return dict.fromkeys(names, "needle\n")


@pytest.mark.parametrize("repository", [{}, {".git/HEAD": "needle"}])
def test_gitignore_and_caches_are_skipped_but_dotfiles_are_not(project, repository):
    project.write(needles(".github/ci.yml", "a.py", "a.log", "node_modules/x.js", "src/b.py", "src/gen/c.py"))
    project.write({".gitignore": "\ufeff*.log\r\n/src/gen\r\n", **repository})
    assert searched(project) == [".github/ci.yml", "a.py", "src/b.py"]
    assert searched(project, path="src") == ["src/b.py"]
    assert searched(project, include="*.log") == []
    assert project.rows("glob", pattern="*") == [".github/ci.yml", ".gitignore", "a.py", "src/b.py"]
    assert project.rows("list_dir") == [".github/", "src/", ".gitignore", "a.py"]


@pytest.mark.parametrize(
    "rules", [{".gitignore": "build/"}, {".gitignore": "build/**"}, {".gitignore": "*"}, {"build/.gitignore": "*"}]
)
def test_an_ignored_folder_is_searched_when_it_is_named(project, rules):
    project.write(needles("build/lib/a.py", "build/lib/__pycache__/a.txt") | rules)
    assert searched(project) == []
    assert searched(project, path="build") == searched(project, path="build/lib") == ["build/lib/a.py"]
    assert project.rows("list_dir", path="build/lib") == ["build/lib/a.py"]


def git(project, *arguments):
    command = [shutil.which("git"), "-c", "user.name=t", "-c", "user.email=t@t", *arguments]
    subprocess.run(command, cwd=project.root, env={"PATH": os.defpath}, check=True, capture_output=True)


def test_what_git_tracks_is_searched_under_any_ignore_rule(project):
    tracked = ["a.log", "build/kept.py", "node_modules/patched.js", "src/a.py", "src/b.log"]
    project.write(dict.fromkeys(tracked, "needle = 1\n") | {".gitignore": "*.log\nbuild/"})
    git(project, "init")
    git(project, "add", "--force", ".")
    project.write(needles("build/new.py", "new.log"))
    assert searched(project) == tracked and searched(project, path="src") == ["src/a.py", "src/b.log"]
    assert searched(project, include="*.log") == project.rows("glob", pattern="*.log") == ["a.log", "src/b.log"]
    assert project.rows("list_dir") == ["build/", "node_modules/", "src/", ".gitignore", "a.log"]
    assert "build/kept.py" in project.call("find_references", name="needle")


def test_a_tracked_file_is_still_skipped_if_it_is_private_binary_gone_or_behind_a_link(project):
    project.write(needles(".env", "hidden", "gone", "moved/a", "../outside/a") | {"binary": "\0needle"})
    project.write({".gitignore": "*", ".ecaignore": "hidden"})
    (project.root / "link").symlink_to("../outside/a")
    git(project, "init")
    git(project, "add", "--force", ".")
    (project.root / "gone").unlink()
    shutil.rmtree(project.root / "moved")
    (project.root / "moved").symlink_to("../outside")
    assert searched(project) == []


@pytest.mark.parametrize(
    "settings", [{".config/git/ignore": "*.mine"}, {".gitconfig": "[core]\nexcludesFile = ~/all", "all": "*.mine"}]
)
def test_every_ignore_source_of_git_holds_in_a_linked_worktree(project, user_home, settings):
    project.write({user_home / name: text for name, text in settings.items()})
    git(project, "init", "../main")
    git(project, "-C", "../main", "commit", "--allow-empty", "-m", "First")
    git(project, "-C", "../main", "worktree", "add", "--detach", project.root)
    project.write({"../main/.git/info/exclude": "/src/local", ".gitignore": "!kept.mine"})
    project.write(needles("src/a.py", "src/b.mine", "src/kept.mine", "src/local"))
    expected = ["src/a.py", "src/kept.mine"]
    assert searched(project) == searched(project, path="src") == project.rows("list_dir", path="src") == expected


def test_a_glob_matches_a_name_in_either_unicode_form(project):
    project.write(needles("cafe\u0301.txt"))
    assert project.rows("glob", pattern="caf\xe9.*") == searched(project, path="caf\xe9.txt") == ["cafe\u0301.txt"]


def test_the_users_own_search_settings_change_nothing(project, tmp_path, monkeypatch):
    (tmp_path / "git").mkdir()
    (tmp_path / "git/ignore").write_text("*.py")
    (tmp_path / "rgrc").write_text("--invert-match")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(tmp_path / "rgrc"))
    project.write(needles("a.py") | {".ignore": "*.py", "../.gitignore": "*.py"})
    assert searched(project) == ["a.py"]


def test_what_ecaignore_hides_is_never_shown_or_counted(project):
    project.write(needles("a.py", "private/b.py", "c.csv") | {".ecaignore": "private/\n*.csv", ".gitignore": "!*.csv"})
    (project.root / "door").symlink_to("private")
    assert project.call("grep", pattern="needle") == "a.py:1:needle"
    assert project.rows("glob", pattern="*") == project.rows("list_dir") == [".ecaignore", ".gitignore", "a.py"]
    for path in ["private", "private/b.py", "private/absent", "door"]:
        with pytest.raises(ToolError, match="hidden"):
            searched(project, path=path)


def test_a_secret_is_listed_but_searched_only_when_it_is_named(project):
    project.write(needles(".env", ".env.example", "tls/a.pem"))
    assert searched(project) == [".env.example"]
    assert searched(project, include=".env") == searched(project, path="tls") == []
    assert searched(project, path=".env") == [".env"]
    assert project.rows("glob", pattern="*.pem") == ["tls/a.pem"]


def test_links_are_not_followed_but_an_outside_folder_may_be_named(project):
    project.write(needles("a.py", "../outside/b.py"))
    for name, target in {"door": "../outside", "b.py": "../outside/b.py", "loop": "."}.items():
        (project.root / name).symlink_to(target)
    assert searched(project) == project.rows("glob", pattern="*.py") == ["a.py"]
    assert "door -> ../outside" in project.rows("list_dir")
    assert searched(project, path="../outside") == [str(project.root.parent / "outside/b.py")]


def test_a_fifo_is_passed_over_and_refused_by_name(project):
    project.write(needles("a.py"))
    os.mkfifo(project.root / "pipe")
    assert searched(project) == ["a.py"]
    with pytest.raises(ToolError, match="not a regular file"):
        searched(project, path="pipe")


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent", "does not exist"), ("a.py/b", "does not exist"), (".git", "git log"), ("x" * 300, "too long")],
    ids=["absent", "below a file", "git", "too long"],
)
def test_a_path_that_cannot_be_searched_is_explained(project, path, message):
    project.write(needles("a.py", ".git/HEAD"))
    with pytest.raises(ToolError, match=message):
        searched(project, path=path)


def test_odd_file_names_are_searched_and_shown_as_valid_text(project):
    project.write(needles("-v", "a\nb", "c d", os.fsdecode(b"caf\xe9")))
    assert project.call("grep", pattern="needle") == "-v:1:needle\na\nb:1:needle\nc d:1:needle\ncaf\ufffd:1:needle"
    assert searched(project, path="-v") == ["-v"]
