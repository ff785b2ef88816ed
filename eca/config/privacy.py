"""Private files: secrets, which the model reads only with approval, and the files that `.ecaignore` hides from it."""

import os
import re
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

from eca.config.settings_files import read_settings_text
from eca.config.tool_rules import ToolRule, denied_reads, restrictions, rules_for
from eca.core.folders import walk_folders
from eca.core.ignore import Rules

IGNORE_FILE = ".ecaignore"
KEY_FILE = r".+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)"
_SECRET_NAME = re.compile(
    rf"""
      \.env ([-._~].*)? | .+\.env | \.envrc | \.dev\.vars | .+\.tfstate (\.backup)?
    | id_(rsa|dsa|ecdsa|ed25519) (?!.*\.pub$) ([-_][^.]*)? (\.bak|\.old)?
    | (?!cacert\.pem$) {KEY_FILE}
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token)
    | \.?credentials\.(json|toml|ya?ml) | client_secret.*\.json
    """,
    re.VERBOSE | re.DOTALL,
)
_EXAMPLE_NAME = re.compile(r"(^|[._-])(example|sample|template|dist)(\.env)?$")
# These file names are common, so they count as secret only in these folders.
_SECRET_PATHS = ("/.aws/credentials", "/.cargo/credentials", "/.docker/config.json", "/.kube/config", "/gh/hosts.yml")
_CREDENTIALS = re.compile(rb"https?://([^/\s@]*:[^/\s@]+|gh\w+_\w+)@|extraheader\s*=\s*\"?authorization", re.IGNORECASE)
_PACKAGE = re.compile(r"(^|/)(site-packages|dist-packages|node_modules)/[^/]+/")
_MAX_FOLDERS_SEARCHED = 1_000


def has_secret_name(path: str) -> bool:
    path = path.lower()  # some file systems open `.env` for `.ENV`
    name = path.rpartition("/")[2]
    return not _EXAMPLE_NAME.search(name) if _SECRET_NAME.fullmatch(name) else path.endswith(_SECRET_PATHS)


def files_with_the_key(home: Path, env_file: str | Path | None) -> set[str]:
    return {os.path.realpath(path) for path in (env_file, home / "config.toml") if path}


class Privacy:
    """Decides whether absolute paths are private. It caches what it reads, so make a new one for each tool call."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._workspace_prefix = str(workspace).rstrip("/") + "/"
        self._rules: dict[str, tuple[Rules, ...]] = {}
        self._hidden_folders: dict[str, bool] = {}

    def is_secret(self, real_path: Path | str) -> bool:
        """Whether a file, or a link to it, has a secret's name, or the file is a git config with credentials."""
        path = str(real_path)
        if path.endswith("/.git/config"):
            return _has_credentials(Path(path))
        is_named = has_secret_name(path) and not self.is_in_package(path)
        return (is_named or path in self._link_targets) and not os.path.isdir(path)  # noqa: PTH112 - a venv may be `.env`

    def has_ask_rule(self, real_path: Path | str) -> bool:
        return any(rule.matches_path(Path(real_path), self._workspace) for rule in self._ask_rules)

    def is_in_package(self, path: str) -> bool:
        """Whether a path is in an installed package. Packages are public, so any keys in them are only samples."""
        return _PACKAGE.search(path.removeprefix(self._workspace_prefix)) is not None

    def is_hidden(self, real_path: Path | str, *, is_folder: bool | None = None) -> bool:
        """Whether a `.ecaignore` in any folder above a path lists it. Raises `UsageError` if one cannot be read.

        A search calls this for every file, so it passes `is_folder` to save a system call.
        """
        path = str(real_path)
        folder = path.rpartition("/")[0]
        if not (rules := self.rules_in(folder)):
            return False
        if folder not in self._hidden_folders:
            self._hidden_folders[folder] = bool(folder) and self.is_hidden(folder, is_folder=True)
        if is_folder is None:
            is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where access is denied
        path = normalize("NFC", path)
        return self._hidden_folders[folder] or any(each.match(path, is_folder=is_folder) for each in rules)

    def may_hold_private(self, folder: str) -> bool:
        """Whether a folder needs searching for private files.

        An installed package does not, unless `.ecaignore` names it: a pattern such as `*.csv` is not meant for
        packages.
        """
        if not (package := _PACKAGE.search(f"{folder}/".removeprefix(self._workspace_prefix))):
            return True
        is_named = any(package[2] in text for rules in self.rules_in(folder) for _, text in rules.files)
        return is_named or self.is_hidden(folder, is_folder=True)

    def rules_in(self, folder: str) -> tuple[Rules, ...]:
        """The `.ecaignore` files and `Read` deny rules that apply in a folder. None of them can lift another."""
        if folder not in self._rules:
            rules = self.rules_in(folder.rpartition("/")[0]) if folder else ()
            if os.path.isfile(file := f"{folder}/{IGNORE_FILE}"):  # noqa: PTH113
                rules += (Rules(((normalize("NFC", folder) + "/", _patterns(Path(file))),)),)
            if os.path.isdir(f"{folder}/.claude") and Path(folder) != Path.home():  # noqa: PTH112
                lines = denied_reads(Path(folder))
                rules += tuple(Rules((each,)) for each in lines if f"{folder}/".startswith(each[0]))
            self._rules[folder] = rules
        return self._rules[folder]

    @cached_property
    def _ask_rules(self) -> list[ToolRule]:
        return [rule for rule in rules_for("read", restrictions(self._workspace, "ask")) if rule.pattern]

    @cached_property
    def _link_targets(self) -> set[str]:
        listings = walk_folders(
            self._workspace_prefix, lambda each: not (each.endswith("/.git") or self.is_in_package(each + "/"))
        )
        links = (each.path + name for each in islice(listings, _MAX_FOLDERS_SEARCHED) for name in each.links)
        above = (str(folder / ".env") for folder in self._workspace.parents)
        return {os.path.realpath(link) for link in chain(filter(has_secret_name, links), filter(os.path.islink, above))}


def _has_credentials(git_config: Path) -> bool:
    with suppress(OSError):
        return git_config.is_file() and _CREDENTIALS.search(git_config.read_bytes()) is not None
    return False


def _patterns(file: Path) -> str:
    """The text of a `.ecaignore`, with indentation removed and `./name` rewritten as `/name`.

    By git's rules such lines match nothing, which would expose the files that the user meant to hide.
    """
    lines = normalize("NFC", read_settings_text(file)).splitlines()
    return "\n".join(re.sub(r"^(!?)\./", r"\1/", line.strip()) for line in lines)
