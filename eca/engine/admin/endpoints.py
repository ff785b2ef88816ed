"""Choosing a model: the known providers, listing an endpoint's models, and saving the choice."""

from collections.abc import Mapping
from typing import NamedTuple

from eca.config.settings import OPENAI_URL, Settings
from eca.core.files import replace_file
from eca.core.home import Home


class Provider(NamedTuple):
    name: str
    url: str
    key_variable: str = ""  # the provider's usual environment variable for the key; empty if it needs no key


PROVIDERS = (
    Provider("OpenAI", OPENAI_URL, "OPENAI_API_KEY"),
    Provider("Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    Provider("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    Provider("DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    Provider("Ollama", "http://localhost:11434/v1"),
    Provider("llama.cpp", "http://localhost:8080/v1"),
)


def list_models(settings: Settings) -> list[str]:
    """List the endpoint's models, or none if the request fails.

    The failure is not reported: the user can still type a name, and trying that model gives a clearer error.
    """
    import httpx2
    from socksio import SOCKSError

    key = settings.api_key.get_secret_value()
    try:
        reply = httpx2.get(f"{settings.base_url}/models", headers={"Authorization": f"Bearer {key}"} if key else {})
        return sorted(str(each["id"]) for each in reply.json()["data"])
    except (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError, ValueError, LookupError, TypeError):
        return []


def save_settings(home: Home, values: Mapping[str, str]) -> None:
    """Write values to the user's config.toml, keeping its other settings and comments. An empty value removes a key."""
    import tomlkit

    home.create()
    document = tomlkit.parse(home.config.read_text(encoding="utf-8-sig") if home.config.exists() else "")
    for key, value in values.items():
        document.pop(key, None)
        if value:
            document[key] = value
    replace_file(home.config.resolve(), tomlkit.dumps(document).encode())
