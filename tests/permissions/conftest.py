import pytest

from eca.permissions.shell import ShellContext, judge


@pytest.fixture
def workspace(tmp_path):
    """A project with a secret, a link to it, and a link to a folder outside."""
    root = tmp_path.resolve() / "work"
    for name in ("a.py", "b.py", ".env", "src/c.py", "src/deep/d.py", "keys/id.pem", "../outside/secret"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x = 1\n")
    (root / "door").symlink_to(root.parent / "outside")
    (root / "alias.txt").symlink_to(".env")
    (root / "shortcut").symlink_to("src/deep")
    return root


@pytest.fixture
def verdict(workspace):
    """Judges a script, in which @WORK stands for the workspace. It runs nothing."""
    context = ShellContext(workspace, lambda path: path.name == ".env" or path.suffix == ".pem")

    def verdict(script, *, allow=(), deny=(), guard="blocklist"):
        return judge(script.replace("@WORK", str(workspace)), context, allow=allow, deny=deny, guard=guard)

    return verdict
