"""Files that are kept from the model: secrets, which it reads only with approval, and what `.ecaignore` hides."""

import os
import re
from pathlib import Path

from eca.core.ignore import Rules

_SECRET_NAME = re.compile(
    r"""
      \.env (\..*)? | .+\.env | \.envrc
    | id_(rsa|dsa|ecdsa|ed25519) (?!.*\.pub$) ([-_][^.]*)? (\.bak|\.old)?
    | .+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token)
    | \.?credentials\.(json|toml|ya?ml) | client_secret.*\.json
    """,
    re.VERBOSE | re.DOTALL,
)
_BLANK_FORM = re.compile(r"(^|[._-])(example|sample|template|dist)(\.env)?$")
# These names are too common to judge without their folder.
_SECRET_PATHS = ("/.aws/credentials", "/.cargo/credentials", "/.docker/config.json", "/.kube/config", "/gh/hosts.yml")


class Privacy:
    """Judges real, absolute paths. `.ecaignore` is read once, so build a new one for each call of a tool."""

    def __init__(self, workspace: Path) -> None:
        self._inside = str(workspace).rstrip("/") + "/"
        self._rules = Rules().adding(workspace, ".ecaignore")
        self._hidden_folders: dict[str, bool] = {}

    def is_secret(self, real_path: Path | str) -> bool:
        path = str(real_path).lower()  # some file systems open `.env` for `.ENV`
        name = path.rpartition("/")[2]
        if _SECRET_NAME.fullmatch(name):
            return not _BLANK_FORM.search(name) and not os.path.isdir(real_path)  # noqa: PTH112 - a venv may be `.env`
        return path.endswith(_SECRET_PATHS)

    def is_hidden(self, real_path: Path | str, *, is_folder: bool | None = None) -> bool:
        """A search, which asks this of every file, gives `is_folder` to save a system call."""
        path = str(real_path)
        if not self._rules.files or not path.startswith(self._inside):
            return False
        folder = path.rpartition("/")[0]
        if folder not in self._hidden_folders:
            self._hidden_folders[folder] = self.is_hidden(folder, is_folder=True)
        if is_folder is None:
            is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where access is denied
        return self._hidden_folders[folder] or self._rules.match(path, is_folder=is_folder)
