"""Loading settings. Flags override the environment, which overrides the project's files, which override the user's."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    NonNegativeFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)

from eca.config.options import TaskSettings
from eca.config.settings_files import VARIABLES as VARIABLES
from eca.config.settings_files import read_dotenv, read_toml, settings_in
from eca.config.trust import CONFIG, DOTENV, Trust
from eca.core.errors import UsageError, describe_errors
from eca.core.files import digest
from eca.core.home import Home
from eca.core.records import Api, Target
from eca.core.state import Usage

OPENAI_URL = "https://api.openai.com/v1"
DEMO = "demo"  # the name of the built-in demo model, and of its harness
# Names of settings that are also fields of a model request, and so may appear in a table such as [extra_body].
_REQUEST_FIELDS = {"model", "stream", "max_tokens", "api_key"}
_MIN_SECRET_LENGTH = 12  # local servers accept placeholder keys such as "ollama", which must not be redacted


class Price(BaseModel, extra="forbid"):
    """A model's prices, in US dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None

    def of(self, usage: Usage) -> float:
        """The cost of this usage, in US dollars."""
        cached = self.input if self.cached_input is None else self.cached_input
        uncached = usage.input_tokens - usage.cached_tokens
        return (uncached * self.input + usage.cached_tokens * cached + usage.output_tokens * self.output) / 1e6


class Settings(TaskSettings):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    model: str = ""
    base_url: str = OPENAI_URL
    api_key: SecretStr = SecretStr("")
    api: Api | None = None
    stream: bool = True
    extra_body: dict[str, JsonValue] = {}
    context_window: PositiveInt | None = None
    prices: dict[str, Price] = {}
    embedder: str = ""
    harness: str = "default"  # the harness that new threads use

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a whole URL, such as http://localhost:11434/v1")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key")
    @classmethod
    def _check_key(cls, key: SecretStr) -> SecretStr:
        text = key.get_secret_value().strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("the key contains a non-ASCII or control character; copy it again")
        return SecretStr(text)

    @cached_property
    def target(self) -> Target:
        if self.model == DEMO:
            return Target(model=DEMO)
        host = urlsplit(self.base_url).hostname or ""
        default_api: Api = "responses" if host == urlsplit(OPENAI_URL).hostname else "chat"
        return Target(model=self.model, host=host, api=self.api or default_api)

    @property
    def has_endpoint(self) -> bool:
        """Whether a base URL or an API key is configured."""
        return self.base_url != OPENAI_URL or bool(self.api_key.get_secret_value())

    @property
    def can_run(self) -> bool:
        return self.model == DEMO or (bool(self.model) and self.has_endpoint)

    @property
    def price(self) -> Price | None:
        return self.prices.get(self.model)

    @property
    def model_at_endpoint(self) -> str:
        """The key for storing the model's context window. It has the URL, as the window may differ by server."""
        return f"{self.model} {self.public_url}"

    @property
    def secret(self) -> str:
        """The API key, which must never be stored, shown or passed on. Empty if it is too short to be a real key."""
        key = self.api_key.get_secret_value()
        return key if len(key) >= _MIN_SECRET_LENGTH else ""

    @property
    def key_id(self) -> str:
        """A short digest of the API key: enough to tell two keys apart, but too little to recover one."""
        return digest(self.secret.encode())[:4] if self.secret else ""

    @property
    def public_url(self) -> str:
        return without_credentials(self.base_url)

    def redact(self, text: str) -> str:
        return text.replace(self.secret, "[the model's key]") if self.secret else text


def without_credentials(url: str) -> str:
    """The URL in a form that is safe to print or store: without its login, or its query, which can hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def load_settings(
    home: Home, project: Path, flags: Mapping[str, Any], fallback: Mapping[str, Any], env_file: Path | None
) -> Settings:
    """Merge the settings from every source. `fallback` holds the thread's stored values, which have lowest priority."""
    layers = [("the thread", {key: value for key, value in fallback.items() if value})]
    layers.append((str(home.config), read_toml(home.config)))
    trust, config, dotenv = Trust(home, project), project / CONFIG, project / DOTENV
    layers.append((str(config), read_toml(config) if trust.covers(CONFIG) else trust.restrictions()))
    if trust.covers(DOTENV):
        layers.append((str(dotenv), read_dotenv(dotenv)))
    layers.append(("the environment", settings_in(os.environ)))
    if env_file:
        if not env_file.exists():
            raise UsageError(f"The settings file {env_file} no longer exists. Pass another with --env-file.")
        layers.append((str(env_file), read_dotenv(env_file)))
    layers.append(("the flags", {key: value for key, value in flags.items() if value is not None}))

    merged: dict[str, Any] = {}
    for source, values in layers:
        for table, name in _misplaced(values):
            raise UsageError(
                f"In {source}, `{name}` is below [{table}], which makes it part of that table. "
                "Move it above the first table."
            )
        try:
            Settings.model_validate(values)
        except ValidationError as error:
            raise UsageError(
                f"Correct a setting in {source}: {describe_errors(error, Settings.model_fields)}"
            ) from None
        # Rules accumulate, so that a project's list cannot remove one of the user's rules.
        rules = {key: merged.get(key, []) + values.get(key, []) for key in ("allow", "deny")}
        merged |= values | rules | {"prices": merged.get("prices", {}) | values.get("prices", {})}
    return Settings.model_validate(merged)


def untrusted_warning(home: Home, project: Path) -> str:
    """A warning that names the project's files that are ignored until `eca trust` is run, or "" if there are none."""
    trust = Trust(home, project)
    if not (files := trust.unused_files()):
        return ""
    changed = f" {'They have' if files[1:] else 'It has'} changed since you last ran it." if trust.is_trusted else ""
    return f"Not using {' or '.join(files)} until you run `eca trust`.{changed}"


def _misplaced(values: Mapping[str, Any], table: str = "") -> Iterator[tuple[str, str]]:
    """Find the settings that were written below a TOML table's heading by mistake. Yield (table, setting) for each."""
    for name, value in values.items():
        inner = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
        if table and not inner and name.lower() in Settings.model_fields.keys() - _REQUEST_FIELDS:
            yield table, name
        for each in inner:
            yield from _misplaced(each, f"{table}.{name}".lstrip("."))
