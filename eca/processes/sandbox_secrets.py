"""What the sandbox hides: secret files, what `.ecaignore` lists, and variables that look like secrets."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from eca.config.guarded import GUARDED_NAMES
from eca.config.privacy import IGNORE_FILE, KEY_FILE, Privacy, has_secret_name
from eca.core.files import digest
from eca.core.folders import list_folder, walk_folders
from eca.core.git import git_path, repository_root, skip_worktree, tracked_files

_SECRETS_IN_HOME = """
    .ssh .gnupg .aws .azure .kube .docker .oci .password-store .pki .mozilla .claude .claude.json .codex .gemini
    .config/gcloud .config/gh .config/glab-cli .config/hub .config/git/credentials .config/op .config/rclone
    .config/sops .config/google-chrome .config/chromium .config/containers/auth.json .config/pypoetry/auth.toml
    .local/share/keyrings .local/share/opencode/auth.json .cache/huggingface/token .cargo/credentials
    .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json .my.cnf .s3cfg
    .bash_history .zsh_history .python_history .psql_history .mysql_history
""".split()  # noqa: SIM905
_SECRET_VARIABLE = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(TOKEN|APIKEY)(_|$)|(^|_)(KEY|PASS|PAT|AUTH|DSN|COOKIE|WEBHOOK)(_|$)|_PWD$",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(r"://[^/\s@]*:[^/\s@]+@|PRIVATE KEY-----")
_TEST_KEY = re.compile(rf"(.*/)?(tests?|testdata|fixtures|spec|__tests__)/{KEY_FILE}", re.IGNORECASE)


def secret_variables() -> list[str]:
    return [
        name
        for name, value in os.environ.items()
        if (_SECRET_VARIABLE.search(name) and not name.startswith("GIT_CONFIG_KEY_")) or _SECRET_VALUE.search(value)
    ]


@dataclass
class WorkspaceScan:
    """The real paths that the sandbox must hide or make read-only, found in one walk of the workspace."""

    secret: set[Path] = field(default_factory=set)
    listed: set[Path] = field(default_factory=set)  # listed in `.ecaignore`
    guarded: set[Path] = field(default_factory=set)  # named in GUARDED_NAMES, at any depth

    @classmethod
    def of(cls, workspace: Path) -> "WorkspaceScan":
        found, privacy = cls(), Privacy(workspace)

        def should_enter(folder: str) -> bool:
            is_hidden_folder = privacy.is_hidden(folder, is_folder=True) and not workspace.is_relative_to(folder)
            return not is_hidden_folder and not folder.endswith("/.git") and privacy.may_hold_private(folder)

        top = next((each for each in workspace.parents[::-1] if os.path.lexists(each / IGNORE_FILE)), workspace)
        enclosing = (list_folder(str(each)) for each in (*workspace.parents, Path.home()))
        for folder in (*walk_folders(str(top), should_enter), *enclosing):
            names = folder.folders + folder.files + folder.links
            if privacy.rules_in(folder.path[:-1]):
                found.listed |= _real_paths(filter(privacy.is_hidden, (folder.path + name for name in names)))
            if not privacy.is_in_package(folder.path):
                files = (folder.path + name for name in folder.files + folder.links)
                found.secret |= {path for path in _real_paths(filter(has_secret_name, files)) if path.is_file()}
                if ".git" in names and privacy.is_secret(git_config := folder.path + ".git/config"):
                    found.secret |= _real_paths([git_config])
                found.guarded |= _real_paths(folder.path + name for name in GUARDED_NAMES.intersection(names))
        found.secret |= _real_paths(filter(os.path.lexists, (f"{Path.home()}/{name}" for name in _SECRETS_IN_HOME)))
        return found

    def hide_from_git(self, workspace: Path, folder: Path) -> Iterator[tuple[Path, Path]]:
        """Yield each git index that tracks a hidden file, with a copy in `folder` that marks the file as unchanged.

        Otherwise `git diff` would print the file's committed content as removed. Keys that are committed with a
        project's tests are taken out of `secret`, since the tests need them.
        """
        by_repository: defaultdict[Path | None, list[Path]] = defaultdict(list)
        outer = repository_root(workspace) or workspace
        for path in self.secret | self.listed:
            if outer in path.parents:
                by_repository[repository_root(path.parent)].append(path)
        for root, paths in by_repository.items():
            if not root or not (tracked := tracked_files(root, paths)):
                continue
            self.secret -= {root / name for name in tracked if _TEST_KEY.fullmatch(name)}
            hidden = self.secret | self.listed
            names = [name for name in tracked if not hidden.isdisjoint((root / name / "_").parents)]
            if names and (index := git_path(root, "--git-path", "index")):
                copy = folder / digest(os.fsencode(index))
                copy.unlink(missing_ok=True)  # a background process may still be using the previous copy
                shutil.copy2(index, copy)
                skip_worktree(root, copy, names)
                yield index.resolve(), copy


def _real_paths(paths: Iterable[str]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}
