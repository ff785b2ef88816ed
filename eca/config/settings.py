"""Loading settings. Flags override the environment, which overrides the project's files, which override the user's."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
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
    model_validator,
)

from eca.config.catalogue import KnownModel, look_up
from eca.config.claude_settings import settings_folders
from eca.config.options import TaskSettings
from eca.config.providers import OPENAI_URL, PROVIDERS, base_of, default_api, provider_at, url_of, without_credentials
from eca.config.settings_files import VARIABLES as VARIABLES
from eca.config.settings_files import read_toml, read_variables, settings_in
from eca.config.trust import CONFIG, DOTENV, Trust
from eca.core.errors import UsageError, describe_errors, suggest
from eca.core.files import digest
from eca.core.home import Home
from eca.core.records import Api, Effort, Target
from eca.core.state import Usage

DEMO = "demo"  # the name of the built-in demo model, and of its harness
# Names of settings that are also fields of a model request, and so may appear in a table such as [extra_body].
_REQUEST_FIELDS = {"model", "stream", "max_tokens", "api_key"}
_MIN_SECRET_LENGTH = 12  # local servers accept placeholder keys such as "ollama", which must not be redacted


class Price(BaseModel, extra="forbid"):
    """A model's prices, in US dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None

    def of(self, usage: Usage) -> float:
        """The cost of this usage, in US dollars."""
        cached = self.input if self.cached_input is None else self.cached_input
        written = self.input if self.cache_write is None else self.cache_write
        plain = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
        of_input = plain * self.input + usage.cached_tokens * cached + usage.cache_write_tokens * written
        return (of_input + usage.output_tokens * self.output) / 1e6


class Settings(TaskSettings):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    model: str = ""
    provider: str = ""
    base_url: str = OPENAI_URL
    api_key: SecretStr = SecretStr("")
    api: Api | None = None
    stream: bool = True
    effort: Effort | None = None
    wait_for_limit: bool = False
    extra_body: dict[str, JsonValue] = {}
    context_window: PositiveInt | None = None
    prices: dict[str, Price] = {}
    embedder: str = ""
    harness: str = "default"  # the harness that new threads use

    @model_validator(mode="before")
    @classmethod
    def _take_protocol_from_url(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A URL that ends in `/responses` or `/messages` names its protocol."""
        with suppress(ValueError):  # which the field's own check reports
            return values | {"api": values.get("api") or base_of(str(values.get("base_url", "")).strip())[1]}
        return values

    @field_validator("provider")
    @classmethod
    def _check_provider(cls, name: str) -> str:
        if name and name.lower() not in PROVIDERS:
            raise ValueError(f"choose one of {', '.join(PROVIDERS)}, or give a base URL.{suggest(name, PROVIDERS)}")
        return name.lower()

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a whole URL, such as http://localhost:11434/v1")
        return base_of(url)[0]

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
        default = PROVIDERS[self.provider].api if self.provider else default_api(self.base_url)
        return Target(model=self.model, host=host, api=self.api or default)

    @property
    def has_endpoint(self) -> bool:
        """Whether a base URL or an API key is configured."""
        return self.base_url != OPENAI_URL or bool(self.api_key.get_secret_value())

    @property
    def can_run(self) -> bool:
        return self.model == DEMO or (bool(self.model) and not self.lacks_key)

    @property
    def lacks_key(self) -> bool:
        """Whether the endpoint is known to need a key, and none is set."""
        return provider_at(self.base_url) is not None and not self.api_key.get_secret_value()

    @property
    def key_variable(self) -> str:
        """The variable that a message should advise for the key."""
        return provider.key_variable if (provider := provider_at(self.base_url)) else "ECA_API_KEY"

    @property
    def known_model(self) -> KnownModel | None:
        return look_up(self.model, self.public_url)

    @property
    def window(self) -> int | None:
        """The model's context window: the user's setting, or else the published one."""
        return self.context_window or (known.window if (known := self.known_model) else None)

    @property
    def is_priced(self) -> bool:
        return self.model in self.prices or self.known_model is not None

    def cost_of(self, usage: Usage) -> float | None:
        """The cost by the user's prices, or else as the endpoint reported it, or else by the published prices."""
        if price := self.prices.get(self.model):
            return price.of(usage)
        return known.cost(usage) if usage.cost is None and (known := self.known_model) else usage.cost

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


def load_settings(
    home: Home, project: Path, flags: Mapping[str, Any], fallback: Mapping[str, Any], env_file: Path | None
) -> Settings:
    """Merge the settings from every source. `fallback` holds the thread's stored values, which have lowest priority."""
    layers = list(_layers(home, project, flags, fallback, env_file))
    variables = {name: value for layer in layers for name, value in layer.variables.items() if value}
    has_provider = "ECA_PROVIDER" in variables or any(layer.values.get("provider") for layer in layers)
    # With a provider, OpenAI's URL variable is that provider's alone. Its key is chosen once the endpoint is known.
    skipped = ("OPENAI_API_KEY", *(["OPENAI_BASE_URL"] if has_provider else []))
    merged: dict[str, Any] = {}
    for layer in layers:
        own = {name: value for name, value in layer.variables.items() if name not in skipped}
        values = _checked(layer.values | settings_in(own), layer.source)
        if provider := values.get("provider", "").strip().lower():
            merged = _at_provider(merged, values.get("base_url") or url_of(PROVIDERS[provider], variables), values)
        elif (
            "base_url" in values
            and merged.get("provider")
            and not (layer is layers[-1] and "ECA_PROVIDER" in variables)
        ):
            merged = _away_from_provider(merged, values["base_url"])
        # Rules accumulate, so that a project's list cannot remove one of the user's rules.
        rules = {key: merged.get(key, []) + values.get(key, []) for key in ("allow", "deny")}
        merged |= values | rules | {"prices": merged.get("prices", {}) | values.get("prices", {})}
    settings = Settings.model_validate(_checked(merged, "the environment"))
    name = _key_variable(settings, variables, has_url_flag=bool(flags.get("base_url")))
    key = _checked({"api_key": variables[name]}, f"${name}") if name in variables else {}
    return Settings.model_validate(merged | key) if key else settings


def _key_variable(settings: Settings, variables: Mapping[str, str], *, has_url_flag: bool) -> str:
    """The provider's variable that holds this endpoint's key, or "" if the key is the one in the settings."""
    named, hosted = PROVIDERS.get(settings.provider), provider_at(settings.base_url)
    if not named and "ECA_API_KEY" in variables:
        return ""
    at_url = (each for each in PROVIDERS.values() if base_of(url_of(each, variables))[0] == settings.base_url)
    if owner := next((each for each in at_url if each.key_variable in variables), None):
        return owner.key_variable
    if hosted:  # no other provider's key is for it
        return ""
    if named:
        return named.key_variable if has_url_flag else ""
    return "" if settings.api_key.get_secret_value() else "OPENAI_API_KEY"


class _Layer(NamedTuple):
    source: str
    values: dict[str, Any] = {}
    variables: Mapping[str, str | None] = {}


def _layers(
    home: Home, project: Path, flags: Mapping[str, Any], fallback: Mapping[str, Any], env_file: Path | None
) -> Iterator[_Layer]:
    """The sources of settings, with the lowest priority first."""
    yield _Layer("the thread", {key: value for key, value in fallback.items() if value})
    yield _Layer(str(home.config), read_toml(home.config))
    for above in settings_folders(project)[:-1]:
        yield _Layer(str(above / CONFIG), Trust(home, above).restrictions())
    trust, config, dotenv = Trust(home, project), project / CONFIG, project / DOTENV
    yield _Layer(str(config), read_toml(config) if trust.covers(CONFIG) else trust.restrictions())
    if trust.covers(DOTENV):
        yield _Layer(str(dotenv), variables=read_variables(dotenv))
    yield _Layer("the environment", variables=os.environ)
    if env_file:
        if not env_file.exists():
            raise UsageError(f"The settings file {env_file} no longer exists. Pass another with --env-file.")
        yield _Layer(str(env_file), variables=read_variables(env_file))
    yield _Layer("the flags", {key: value for key, value in flags.items() if value is not None})


def _checked(values: dict[str, Any], source: str) -> dict[str, Any]:
    for table, name in _misplaced(values):
        raise UsageError(
            f"In {source}, `{name}` is below [{table}], which makes it part of that table. "
            "Move it above the first table."
        )
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"Correct a setting in {source}: {describe_errors(error, Settings.model_fields)}") from None
    return values


def _at_provider(lower: dict[str, Any], url: str, values: dict[str, Any]) -> dict[str, Any]:
    """Replace the endpoint of the lower layers with a provider's. Their key is kept only if it was for that URL."""
    has_same_url = base_of(lower.get("base_url", url if "base_url" in values else OPENAI_URL))[0] == base_of(url)[0]
    dropped = ("api",) if has_same_url else ("api", "api_key")
    return {key: value for key, value in lower.items() if key not in dropped} | {"base_url": url}


def _away_from_provider(lower: dict[str, Any], url: str) -> dict[str, Any]:
    """Drop the provider of the lower layers and its key, for a file or a variable that names another endpoint."""
    dropped = () if base_of(url)[0] == base_of(lower["base_url"])[0] else ("provider", "api_key")
    return {key: value for key, value in lower.items() if key not in dropped}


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
