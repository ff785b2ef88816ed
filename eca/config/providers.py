"""The providers that --provider knows, and what an endpoint's URL says about how to talk to it."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from eca.core.records import Api

OPENAI_URL = "https://api.openai.com/v1"


class Provider(NamedTuple):
    title: str
    url: str
    key_variable: str = ""  # empty if it needs no key
    api: Api = "chat"
    url_variable: str = ""  # with which its own SDK is sent to a gateway


PROVIDERS = {
    "openai": Provider("OpenAI", OPENAI_URL, "OPENAI_API_KEY", "responses", "OPENAI_BASE_URL"),
    "anthropic": Provider(
        "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic", "ANTHROPIC_BASE_URL"
    ),
    "gemini": Provider("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "openrouter": Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "deepseek": Provider("DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "xai": Provider("xAI", "https://api.x.ai/v1", "XAI_API_KEY"),
    "mistral": Provider("Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "groq": Provider("Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "moonshot": Provider("Moonshot", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"),
    "ollama": Provider("Ollama", "http://localhost:11434/v1"),
    "llama.cpp": Provider("llama.cpp", "http://localhost:8080/v1"),
    "lmstudio": Provider("LM Studio", "http://localhost:1234/v1"),
    "vllm": Provider("vLLM", "http://localhost:8000/v1"),
}
PATHS: dict[Api, str] = {"chat": "/chat/completions", "responses": "/responses", "anthropic": "/messages"}

_OPENAI = re.compile(r"([\w-]+\.)?api\.openai\.com")
_AZURE = re.compile(r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)")


def provider_at(base_url: str) -> Provider | None:
    """The provider whose own URL this is, if it needs a key."""
    return next((each for each in PROVIDERS.values() if each.key_variable and each.url == base_url), None)


def url_of(provider: Provider, variables: Mapping[str, str]) -> str:
    url = variables.get(provider.url_variable, "").strip().rstrip("/") or provider.url
    return f"{url}/v1" if provider.api == "anthropic" and not url.endswith("/v1") else url  # as its SDK does


def is_azure(host: str) -> bool:
    return bool(_AZURE.fullmatch(host))


def is_openai(host: str) -> bool:
    return bool(_OPENAI.fullmatch(host))


def base_of(url: str) -> tuple[str, Api | None]:
    """The base URL, and the protocol if the URL was that of a request. A well-known host gets its usual path."""
    parts = urlsplit(url)
    host, path = parts.hostname or "", parts.path.rstrip("/")
    api = next((api for api, ending in PATHS.items() if path.endswith(ending)), None)
    path = path.removesuffix(PATHS[api]) if api else path
    usual = "/openai/v1" if is_azure(host) else "/v1" if is_openai(host) or host == "api.anthropic.com" else ""
    return parts._replace(path=path or usual, fragment="").geturl(), api


def default_api(base_url: str) -> Api:
    parts = urlsplit(base_url)
    host = parts.hostname or ""
    if host == "api.anthropic.com" or (is_azure(host) and parts.path.startswith("/anthropic")):
        return "anthropic"
    # Azure's older URLs name a deployment, and have only Chat Completions.
    has_responses = is_openai(host) or (is_azure(host) and parts.path in ("/openai", "/openai/v1"))
    return "responses" if has_responses else "chat"


def url_for(base_url: str, path: str) -> str:
    parts = urlsplit(base_url)
    return parts._replace(path=parts.path + path).geturl()


def without_credentials(url: str) -> str:
    """The URL in a form that is safe to print or store: without its login, or any query that could hold a key."""
    parts = urlsplit(url)
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] == "api-version"])
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query, fragment="").geturl()
