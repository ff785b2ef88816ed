"""Reading settings from `config.toml`, from `.env` files and from environment variables."""

import tomllib
from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from eca.core.errors import UsageError

VARIABLES = {
    "model": ("ECA_MODEL",),
    "provider": ("ECA_PROVIDER",),
    "api": ("ECA_API",),
    "base_url": ("ECA_BASE_URL", "OPENAI_BASE_URL"),
    "api_key": ("ECA_API_KEY", "OPENAI_API_KEY"),
    "embedder": ("ECA_EMBEDDER",),
    "harness": ("ECA_HARNESS",),
}


def settings_in(variables: Mapping[str, str | None]) -> dict[str, Any]:
    """The settings that these environment variables give."""
    values = {key: next(filter(None, map(variables.get, names)), None) for key, names in VARIABLES.items()}
    return {key: value for key, value in values.items() if value}


def read_dotenv(path: Path) -> dict[str, Any]:
    return settings_in(read_variables(path))


def read_variables(path: Path) -> dict[str, str | None]:
    return dotenv_values(stream=StringIO(read_settings_text(path)))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_settings_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f'{path} is not valid TOML: {error}. Write each setting as `name = "value"`.') from None


def read_settings_text(path: Path) -> str:
    """The text of a settings file, or "" if there is no such file."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check that it is a readable file.") from None
    except UnicodeError as error:
        raise UsageError(f"Cannot read {path} as UTF-8 text: {error}. Save it as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"Cannot read {path} as UTF-8 text: it contains NUL bytes, as UTF-16 does. Save it as UTF-8.")
    return text
