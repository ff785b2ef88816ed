"""--provider, where each key goes, and what is known about a model without any settings."""

import os

import pytest

from eca.config.providers import url_for
from eca.config.settings import Settings, load_settings
from eca.core.errors import UsageError
from eca.core.home import Home
from eca.core.state import Usage
from tests.support.model import DONE, call

ANTHROPIC, ELSEWHERE = "https://api.anthropic.com/v1", "http://localhost:9/v1"
KEYS = {"ANTHROPIC_API_KEY": "anthropics", "OPENAI_API_KEY": "openais"}


@pytest.mark.parametrize(
    ("config", "variables", "flags", "url", "key"),
    [
        ("", {}, {"provider": "Anthropic"}, ANTHROPIC, "anthropics"),
        ("", {"ECA_PROVIDER": "anthropic", "OPENAI_BASE_URL": ELSEWHERE}, {}, ANTHROPIC, "anthropics"),
        ("", {"ECA_BASE_URL": ELSEWHERE, "ECA_API_KEY": "its"}, {"provider": "anthropic"}, ANTHROPIC, "anthropics"),
        (
            "",
            {"ECA_BASE_URL": ELSEWHERE, "ECA_API_KEY": "its"},
            {"provider": "groq"},
            "https://api.groq.com/openai/v1",
            "",
        ),
        ("", {}, {"provider": "anthropic", "base_url": ELSEWHERE}, ELSEWHERE, "anthropics"),
        ("", {"ECA_PROVIDER": "anthropic", "ECA_BASE_URL": ELSEWHERE}, {}, ELSEWHERE, ""),
        ('provider = "anthropic"\napi_key = "saved"', {"ECA_BASE_URL": ELSEWHERE}, {}, ELSEWHERE, "openais"),
        ("", {"OPENAI_BASE_URL": ELSEWHERE}, {"provider": "openai"}, ELSEWHERE, "openais"),
        ("", {"ANTHROPIC_BASE_URL": "http://localhost:9"}, {"provider": "anthropic"}, ELSEWHERE, "anthropics"),
        ('provider = "anthropic"\napi_key = "saved"', {"OPENAI_API_KEY": ""}, {"base_url": ELSEWHERE}, ELSEWHERE, ""),
        (f'base_url = "{ELSEWHERE}"\napi_key = "saved"', {}, {}, ELSEWHERE, "saved"),
        ("", {"ECA_BASE_URL": ANTHROPIC}, {}, ANTHROPIC, "anthropics"),
        ("", {"ECA_BASE_URL": "https://api.x.ai/v1"}, {}, "https://api.x.ai/v1", ""),
        ("", {}, {"provider": "ollama"}, "http://localhost:11434/v1", ""),
        ("", {}, {}, "https://api.openai.com/v1", "openais"),
    ],
)
def test_a_key_goes_only_where_it_is_meant_to(tmp_path, monkeypatch, config, variables, flags, url, key):
    monkeypatch.setattr(os, "environ", KEYS | variables)
    (tmp_path / "config.toml").write_text(config)
    settings = load_settings(Home(tmp_path), tmp_path / "project", flags, {}, None)
    assert (settings.base_url, settings.api_key.get_secret_value()) == (url, key)


def test_a_misspelt_provider_is_answered_with_the_list(tmp_path):
    with pytest.raises(UsageError, match=r"one of openai, anthropic.*Did you mean `?anthropic"):
        load_settings(Home(tmp_path), tmp_path, {"provider": "antropic"}, {}, None)


def test_a_missing_key_is_named_by_the_providers_variable(world):
    ended = world.run([DONE], "--provider", "anthropic")
    assert ended.code == 2 and "Set ANTHROPIC_API_KEY" in ended.err


def test_a_thread_keeps_its_provider_and_leaves_the_key_behind_when_it_moves(world):
    key = world.env["ANTHROPIC_API_KEY"] = "sk-ant-0123456789abcdefghijklmn"
    asks = [call("ask_user", question=each) for each in ("Well?", "More?")]
    world.run(
        [call("bash", command="env"), *asks, DONE], "--yes", "--provider=anthropic", "--base-url", world.model.url
    )
    assert world.go("answer", "1").status == "waiting"
    assert [each["x-api-key"] for each in world.model.headers] == [key] * 3 and key not in str(world.model.requests)
    assert world.go("answer", "2", "--base-url", world.model.url.replace("/v1", "/v2")).status == "answered"
    assert world.model.headers[-1]["path"] == "/v2/chat/completions" and key not in str(world.model.headers[-1])


@pytest.mark.parametrize(
    ("given", "api", "sent_to"),
    [
        ("https://eu.api.openai.com/v1", "responses", "https://eu.api.openai.com/v1/*"),
        ("https://n.openai.azure.com", "responses", "https://n.openai.azure.com/openai/v1/*"),
        ("https://n.openai.azure.com/openai/responses?api-version=1", "responses", "https://n.openai.azure.com/openai/*?api-version=1"),
        ("https://n.openai.azure.com/openai/deployments/d?api-version=1", "chat", "https://n.openai.azure.com/openai/deployments/d/*?api-version=1"),
        ("https://api.anthropic.com", "anthropic", "https://api.anthropic.com/v1/*"),
        ("http://localhost/v1/responses/", "responses", "http://localhost/v1/*"),
        ("http://localhost/v1/messages", "anthropic", "http://localhost/v1/*"),
        ("https://api.openai.com.example.org/v1", "chat", "https://api.openai.com.example.org/v1/*"),
    ],
)  # fmt: skip
def test_a_base_url_as_people_paste_it_gives_the_right_url_and_protocol(given, api, sent_to):
    settings = Settings(base_url=given)
    assert (settings.target.api, url_for(settings.base_url, "/*")) == (api, sent_to)


def test_a_query_in_the_base_url_is_sent_after_the_path_also_on_resume(world):
    world.run([call("ask_user", question="Well?"), DONE], "--base-url", f"{world.model.url}?api-version=7")
    assert world.go("answer", "yes").status == "answered"
    assert {each["path"] for each in world.model.headers} == {"/v1/chat/completions?api-version=7"}


def test_the_published_window_and_prices_apply_unless_the_user_sets_their_own():
    usage = Usage(input_tokens=100_000)
    known = Settings(model="claude-haiku-4-5", base_url=ANTHROPIC)
    assert (known.window, known.cost_of(usage)) == (200_000, pytest.approx(0.1))
    own = Settings(model=known.model, context_window=5000, prices={known.model: {"input": 7, "output": 7}})
    assert (own.window, own.cost_of(usage)) == (5000, pytest.approx(0.7))
    local = Settings(model="gpt-oss:20b", base_url=ELSEWHERE)
    assert (local.window, local.cost_of(usage)) == (None, None)


def test_a_cost_budget_and_the_window_work_with_no_settings(world):
    ended = world.run([call("todo_list"), DONE], "--model=claude-haiku-4-5", "--max-cost=1")
    assert ended.status == "answered" and ended.result["usage"]["cost"] > 0
    assert world.json("show", "t")["context_window"] == 200_000
