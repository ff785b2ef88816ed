"""Settings, gathered from flags, the environment, the project's files and the user's, in that order of rank."""

import os
import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dotenv import dotenv_values
from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)

from eca.core.errors import UsageError, problems
from eca.core.home import Home
from eca.core.options import Api, Guard, Target
from eca.core.state import Usage

OPENAI_URL = "https://api.openai.com/v1"
DEMO = "demo"  # the built-in planner, and its harness
PROJECT_FILES = (".eca/config.toml", ".env")
PROJECT_EXTRAS = (".mcp.json", ".eca/agents", ".eca/harnesses", ".eca/skills", ".agents/skills")
VARIABLES = {
    "model": ("ECA_MODEL",),
    "base_url": ("ECA_BASE_URL", "OPENAI_BASE_URL"),
    "api_key": ("ECA_API_KEY", "OPENAI_API_KEY"),
    "embedder": ("ECA_EMBEDDER",),
    "harness": ("ECA_HARNESS",),
}
_SHORTEST_SECRET = 12  # local servers take placeholders such as "ollama", which must not be blanked out of output


class Price(BaseModel, extra="forbid"):
    """In US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None

    def of(self, usage: Usage) -> float:
        cached = self.input if self.cached_input is None else self.cached_input
        fresh = usage.input_tokens - usage.cached_tokens
        return (fresh * self.input + usage.cached_tokens * cached + usage.output_tokens * self.output) / 1e6


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    model: str = ""
    base_url: str = OPENAI_URL
    api_key: SecretStr = SecretStr("")
    api: Api | None = None
    stream: bool = True
    extra_body: dict[str, JsonValue] = {}
    context_window: PositiveInt | None = None
    prices: dict[str, Price] = {}
    verify: str = ""
    setup: str = ""  # makes a worker's new workspace ready
    max_steps: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    max_cost: PositiveFloat | None = None
    allow: list[str] = []
    deny: list[str] = []
    guard: Guard = "blocklist"
    sandbox: bool = False
    embedder: str = ""
    harness: str = "default"  # for new threads

    @field_validator("base_url")
    @classmethod
    def _is_a_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a whole URL, such as http://localhost:11434/v1")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        text = key.get_secret_value().strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("the key holds a character that no key has; copy it again")
        return SecretStr(text)

    @cached_property
    def target(self) -> Target:
        if self.model == DEMO:
            return Target(model=DEMO)
        host = urlsplit(self.base_url).hostname or ""
        usual: Api = "responses" if host == urlsplit(OPENAI_URL).hostname else "chat"
        return Target(model=self.model, host=host, api=self.api or usual)

    @property
    def has_endpoint(self) -> bool:
        return self.base_url != OPENAI_URL or bool(self.api_key.get_secret_value())

    @property
    def can_run(self) -> bool:
        return self.model == DEMO or (bool(self.model) and self.has_endpoint)

    @property
    def price(self) -> Price | None:
        return self.prices.get(self.model)

    @property
    def model_at_endpoint(self) -> str:
        """Two servers may give one model different windows."""
        return f"{self.model} {self.public_url}"

    @property
    def secret(self) -> str:
        """The key, if it is long enough to be a real one: what must never be stored, shown or passed on."""
        key = self.api_key.get_secret_value()
        return key if len(key) >= _SHORTEST_SECRET else ""

    @property
    def public_url(self) -> str:
        return without_credentials(self.base_url)

    def redact(self, text: str) -> str:
        return text.replace(self.secret, "[the model's key]") if self.secret else text


def without_credentials(url: str) -> str:
    """Fit to print or store. A query can hold a key too."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def load_settings(
    home: Home, project: Path, flags: Mapping[str, Any], fallback: Mapping[str, Any], env_file: Path | None
) -> Settings:
    layers = [("the thread", {key: value for key, value in fallback.items() if value})]
    layers.append((str(home.config), _toml(home.config)))
    if home.project(project).trusted:
        config, dotenv = (project / name for name in PROJECT_FILES)
        layers += [(str(config), _toml(config)), (str(dotenv), _dotenv(dotenv))]
    layers.append(("the environment", _variables(os.environ)))
    if env_file:
        if not env_file.exists():
            raise UsageError(f"The settings file {env_file} is gone. Name another with --env-file.")
        layers.append((str(env_file), _dotenv(env_file)))
    layers.append(("the flags", {key: value for key, value in flags.items() if value is not None}))

    merged: dict[str, Any] = {}
    for source, values in layers:
        try:
            Settings.model_validate(values)
        except ValidationError as error:
            raise UsageError(f"Correct a setting in {source}: {problems(error, Settings.model_fields)}") from None
        # Rules add up, so that a project's list cannot drop one of the user's.
        rules = {key: merged.get(key, []) + values.get(key, []) for key in ("allow", "deny")}
        merged |= values | rules | {"prices": merged.get("prices", {}) | values.get("prices", {})}
    return Settings.model_validate(merged)


def distrust(home: Home, project: Path) -> str:
    """A warning, or nothing."""
    files = _untrusted_files(home, project)
    return f"Not using {' or '.join(files)} until you run `eca trust`." if files else ""


def _untrusted_files(home: Home, project: Path) -> list[str]:
    """The project's settings, agents, skills and servers that are being passed over."""
    if home.project(project).trusted:
        return []
    config, dotenv = PROJECT_FILES
    found = [config] if (project / config).is_file() else []
    if (project / dotenv).is_file() and os.access(project / dotenv, os.R_OK):
        found += [dotenv] if b"ECA_" in (project / dotenv).read_bytes() else []
    return found + [name for name in PROJECT_EXTRAS if (project / name).exists()]


def _variables(variables: Mapping[str, str | None]) -> dict[str, Any]:
    values = {key: next(filter(None, map(variables.get, names)), None) for key, names in VARIABLES.items()}
    return {key: value for key, value in values.items() if value}


def _dotenv(path: Path) -> dict[str, Any]:
    try:
        return _variables(dotenv_values(path, encoding="utf-8-sig"))
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 text: {error}") from None


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 text: {error}") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f'{path} is not valid TOML: {error}. Write each setting as `name = "value"`.') from None
