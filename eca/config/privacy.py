"""Files that are kept from the model: secrets, which it reads only with approval, and what `.ecaignore` hides."""

import os
import re
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

from eca.config.settings_files import read_settings_text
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
_BLANK_FORM = re.compile(r"(^|[._-])(example|sample|template|dist)(\.env)?$")
# These names are too common to judge without their folder.
_SECRET_PATHS = ("/.aws/credentials", "/.cargo/credentials", "/.docker/config.json", "/.kube/config", "/gh/hosts.yml")
_LOGIN = re.compile(rb"https?://([^/\s@]*:[^/\s@]+|gh\w+_\w+)@|extraheader\s*=\s*\"?authorization", re.IGNORECASE)
_PACKAGE = re.compile(r"(^|/)(site-packages|dist-packages|node_modules)/[^/]+/")
_FOLDERS_SEARCHED_FOR_LINKS = 1_000


def has_secret_name(path: str) -> bool:
    path = path.lower()  # some file systems open `.env` for `.ENV`
    name = path.rpartition("/")[2]
    return not _BLANK_FORM.search(name) if _SECRET_NAME.fullmatch(name) else path.endswith(_SECRET_PATHS)


class Privacy:
    """Judges absolute paths. What it reads from disk it reads once, so build a new one for each call of a tool."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._inside = str(workspace).rstrip("/") + "/"
        self._rules: dict[str, tuple[Rules, ...]] = {}
        self._hidden_folders: dict[str, bool] = {}

    def is_secret(self, real_path: Path | str) -> bool:
        """Whether a file has a secret's name, is the target of a link that has, or is a git config with a login."""
        path = str(real_path)
        if path.endswith("/.git/config"):
            return _holds_login(Path(path))
        is_named = has_secret_name(path) and not self.is_in_package(path)
        return (is_named or path in self._link_targets) and not os.path.isdir(path)  # noqa: PTH112 - a venv may be `.env`

    def is_in_package(self, path: str) -> bool:
        """Whether a path is in an installed package. Those are published, so the keys in them are samples."""
        return _PACKAGE.search(path.removeprefix(self._inside)) is not None

    def is_hidden(self, real_path: Path | str, *, is_folder: bool | None = None) -> bool:
        """Whether a `.ecaignore` in any folder above a path lists it. Raises `UsageError` if one cannot be read.

        A search, which asks this of every file, gives `is_folder` to save a system call.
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
        """False for an installed package, unless `.ecaignore` names it. A mere `*.csv` is not meant for packages."""
        if not (package := _PACKAGE.search(f"{folder}/".removeprefix(self._inside))):
            return True
        is_named = any(package[2] in text for rules in self.rules_in(folder) for _, text in rules.files)
        return is_named or self.is_hidden(folder, is_folder=True)

    def rules_in(self, folder: str) -> tuple[Rules, ...]:
        """The `.ecaignore` files in force in a folder. Each stands alone, so that none can undo another."""
        if folder not in self._rules:
            rules = self.rules_in(folder.rpartition("/")[0]) if folder else ()
            if os.path.isfile(file := f"{folder}/{IGNORE_FILE}"):  # noqa: PTH113
                rules += (Rules(((normalize("NFC", folder) + "/", _patterns(Path(file))),)),)
            self._rules[folder] = rules
        return self._rules[folder]

    @cached_property
    def _link_targets(self) -> set[str]:
        listings = walk_folders(
            self._inside, lambda each: not (each.endswith("/.git") or self.is_in_package(each + "/"))
        )
        links = (each.path + name for each in islice(listings, _FOLDERS_SEARCHED_FOR_LINKS) for name in each.links)
        above = (str(folder / ".env") for folder in self._workspace.parents)
        return {os.path.realpath(link) for link in chain(filter(has_secret_name, links), filter(os.path.islink, above))}


def _holds_login(git_config: Path) -> bool:
    with suppress(OSError):
        return git_config.is_file() and _LOGIN.search(git_config.read_bytes()) is not None
    return False


def _patterns(file: Path) -> str:
    """The text of a `.ecaignore`. To git, an indented line or `./name` matches nothing, which here would leak."""
    lines = normalize("NFC", read_settings_text(file)).splitlines()
    return "\n".join(re.sub(r"^(!?)\./", r"\1/", line.strip()) for line in lines)
