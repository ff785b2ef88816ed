"""How `eca prove` judges a repository's real bug fixes, and fakes and regressions made from them.

CHECKOUT is a clone that may be reset, with its dependencies installed as its developers install them. The fixes are its
latest commits whose subject starts with "fix" and that change both tests and code. A commit whose tests do not pass in
that environment is passed over. In --verify, `{files}` stands for the commit's test files.
"""

import os
import random
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
from pathspec import GitIgnoreSpec

from eca.config.harness import default_harness
from eca.config.settings import Settings
from eca.core.home import Home
from eca.core.records import Proof
from eca.engine.prove import prove

COMMENTS = {".py": "#", ".go": "//", ".js": "//", ".ts": "//", ".rs": "//"}
MUTATIONS = [
    (" == ", " != "),
    (" === ", " !== "),
    (" != ", " == "),
    (" and ", " or "),
    (" && ", " || "),
    (" + ", " - "),
]
IS_TEST = GitIgnoreSpec.from_lines(default_harness().verification.test_files).match_file


@dataclass
class Project:
    folder: Path
    home: Home
    verify: str
    tests: str

    def git(self, *arguments: str) -> str:
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@localhost"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.folder, text=True)

    def passes(self, command: str) -> bool | None:
        """Whether a command passes when it is run without eca, or None if it takes too long."""
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        words = ["timeout", "60", "bash", "-c", command]
        code = subprocess.run(words, cwd=self.folder, env=environment, input=b"", capture_output=True).returncode
        return None if code == 124 else code == 0

    def prove(self, verify: str, tests: str = "") -> Proof:
        return prove(self.folder, "HEAD", Settings(verify=verify, tests=tests), self.home, lambda text: None)

    def lay_out(self, commit: str) -> None:
        """Check out the commit's files, with its parent as HEAD."""
        self.git("clean", "-fdq")
        self.git("checkout", "-qf", "--detach", commit)
        self.git("reset", "-q", "HEAD~")

    def fixes(self, head: str) -> Iterator[tuple[str, list[str], str]]:
        """Each fix with its source files and its check."""
        log = self.git("log", "--no-merges", "--format=%H %s", head)
        for commit in re.findall(r"^(\w+) fix", log, re.IGNORECASE | re.MULTILINE):
            files = self.git("show", "--format=", "--name-only", "--diff-filter=AM", commit).splitlines()
            code = [name for name in files if Path(name).suffix in COMMENTS]
            tests = [name for name in code if IS_TEST(name) and "test" in Path(name).name and "conftest" not in name]
            if tests and (sources := [name for name in code if not IS_TEST(name)]):
                yield commit, sources, self.verify.replace("{files}", shlex.join(tests))

    def comment_in(self, sources: list[str]) -> None:
        for path in (self.folder / name for name in sources if (self.folder / name).exists()):
            path.write_text(f"{path.read_text()}{COMMENTS[path.suffix]} Fixed.\n")

    def fakes(self, commit: str, sources: list[str], check: str) -> Iterator[Proof]:
        """The commit's tests with no fix, with a comment for a fix, and with a comment on top of the fix."""
        self.lay_out(commit)
        old = set(self.git("ls-files", "--", *sources).splitlines())
        for name in sources:
            self.git("checkout", "-q", "HEAD", "--", name) if name in old else (self.folder / name).unlink()
        yield self.prove(check)
        self.comment_in(sources)
        yield self.prove(check)
        self.lay_out(commit)
        self.git("add", "--", *sources)
        self.git("commit", "-qm", "The fix alone", "--no-verify")
        self.comment_in(sources)
        yield self.prove(check)

    def regression(self, commit: str, sources: list[str]) -> Proof | None:
        """The fix with one operator changed, so that an old test that passed with the fix alone now fails."""
        self.lay_out(commit)
        self.git("checkout", "-qf", "--detach", commit)
        if not self.passes(self.tests):
            return None
        path = self.folder / sources[0]
        text = path.read_text()
        places = [(found.start(), old, new) for old, new in MUTATIONS for found in re.finditer(re.escape(old), text)]
        for start, old, new in random.Random(commit).sample(places, min(len(places), 6)):
            path.write_text(text[:start] + new + text[start + len(old) :])
            if self.passes(self.tests) is False:
                return self.prove("true", self.tests)
        return None


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--verify", required=True)
@click.option("--tests", required=True)
@click.option("--count", default=10, show_default=True)
def fixes(checkout: Path, verify: str, tests: str, count: int) -> None:
    """Judge the real fixes of one repository."""
    scratch = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    project, totals = Project(checkout.resolve(), Home(Path(scratch, "home"), ""), verify, tests), Counter[str]()
    head = project.git("rev-parse", "HEAD").strip()
    try:
        for commit, sources, check in project.fixes(head):
            project.lay_out(commit)
            if not project.passes(check):
                totals["passed over"] += 1
                continue
            real = project.prove(check, tests)
            fakes = [each.level == "proved" for each in project.fakes(commit, sources, check)]
            planted = project.regression(commit, sources)
            totals.update(
                {"fixes": 1, "proved": real.level == "proved", "fakes": len(fakes), "fakes proved": sum(fakes)}
            )
            totals.update({"regressions": planted is not None, "regressions broken": bool(planted and planted.broken)})
            print(commit[:8], real.level, "" if real.level == "proved" else " ".join(real.lines()), flush=True)
            if planted and not planted.broken:
                print("         a regression was missed:", *planted.lines(), flush=True)
            if totals["fixes"] == count:
                break
    finally:
        project.git("clean", "-fdq")
        project.git("checkout", "-qf", "--detach", head)
    print(dict(totals))


@main.command()
@click.option("--rounds", default=5, show_default=True)
def overhead(rounds: int) -> None:
    """Time a proof whose check takes no time, with 7,000 files and 500 MB in an ignored folder."""
    scratch = Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))
    project = Project(scratch / "project", Home(scratch / "home", ""), "", "")
    for folder, files, size in (("src", 7_000, 4_000), ("node_modules", 10_000, 50_000)):
        for number in range(files):
            (path := project.folder / folder / f"{number // 50}" / f"{number}.js").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_text(os.urandom(size // 2).hex())
    (project.folder / ".gitignore").write_text("node_modules/\n")
    for arguments in (["init", "-q"], ["add", "."], ["-c", "gc.auto=0", "commit", "-qm", "First"], ["gc", "-q"]):
        project.git(*arguments)
    (project.folder / "src/0/0.js").write_text("fixed")
    seconds = []
    for _ in range(rounds):
        began = time.monotonic()
        assert project.prove("grep -q fixed src/0/0.js && test -s node_modules/0/0.js").level == "proved"
        seconds.append(time.monotonic() - began)
    print(f"A proof took {statistics.median(seconds):.2f} s at the median, and {max(seconds):.2f} s at most.")


if __name__ == "__main__":
    main()
