"""Guides the user through choosing an endpoint and a model."""

import os

from pydantic import ValidationError

from eca.config.providers import PROVIDERS
from eca.config.settings import VARIABLES, Settings
from eca.core.errors import EcaError, describe_errors
from eca.engine.admin.endpoints import list_models, save_settings
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.dialogue import Dialogue

_OTHER_PROVIDER = "Another provider…"


def choose_model(conversation: Conversation) -> None:
    """Choose a model of the current endpoint for this conversation, or else run the full setup."""
    settings = conversation.settings
    name = _ask_model(settings, conversation, [_OTHER_PROVIDER]) if settings.has_endpoint else _OTHER_PROVIDER
    if name == _OTHER_PROVIDER:
        set_up(conversation)
    elif name:
        conversation.flags["model"] = name


def set_up(conversation: Conversation) -> None:
    """Ask for an endpoint, a key and a model, test them, and offer to save them."""
    while (settings := _ask_endpoint(conversation)) and (name := _ask_model(settings, conversation, [])):
        settings = Settings.model_validate(settings.model_dump() | {"model": name})
        if _test_model(settings, conversation):
            _apply_settings(settings, conversation)
            return
    conversation.dialogue.print("Nothing was changed. Type /model to try again.", "dim")


def _ask_endpoint(conversation: Conversation) -> Settings | None:
    """Ask for the endpoint and its key. Returns None if the user cancels."""
    dialogue, current = conversation.dialogue, conversation.settings
    current_option = [f"{current.public_url} (the current endpoint)"] if current.has_endpoint else []
    options = [
        *current_option,
        *(f"{each.title:<11} {each.url}" for each in PROVIDERS.values()),
        "Another OpenAI-compatible endpoint",
    ]
    if (choice := dialogue.pick("Where is your model served?", options)) is None:
        return None
    if choice < len(current_option):
        return current
    provider = next(iter([*PROVIDERS.values()][choice - len(current_option) :]), None)
    while url := provider.url if provider else dialogue.ask("Base URL?", "such as http://localhost:8000/v1"):
        try:
            keyless = Settings(base_url=url)
            if provider and not provider.key_variable:
                return keyless
            key = _ask_key(dialogue, provider.key_variable if provider else "")
            return None if key is None else Settings.model_validate({"base_url": url, "api_key": key})
        except ValidationError as error:
            dialogue.warn(describe_errors(error))
    return None


def _ask_key(dialogue: Dialogue, variable: str) -> str | None:
    """Ask for the API key, with the environment variable `variable` as the default. Returns None on cancel."""
    found = os.environ.get(variable, "")
    if found:
        hint = f"Press Enter to use ${variable}"
    else:
        hint = "The key is hidden as you type" if variable else "Press Enter if no key is needed"
    while (typed := dialogue.ask("API key?", hint, secret=True)) == "" and variable and not found:
        dialogue.print("This provider needs a key.", "yellow")
    return typed if typed is None else typed or found


def _ask_model(settings: Settings, conversation: Conversation, extra_options: list[str]) -> str | None:
    """Ask for one of the endpoint's models, or one of `extra_options`. Returns None if the user cancels."""
    with conversation.screen.working(f"Asking {settings.public_url} for its models"):
        conversation.import_thread.join()
        names = list_models(settings)
    conversation.dialogue.print("Which model? It must be able to call tools.", "bold")
    options = [*names, *extra_options]
    hint = "or type its name" if names else "The endpoint lists no models; type a name"
    selected = names.index(settings.model) if settings.model in names else 0
    entry = conversation.dialogue.choose(options, hint, selected=selected, completions=names)
    return options[entry] if isinstance(entry, int) else entry


def _test_model(settings: Settings, conversation: Conversation) -> bool:
    """Send a test request to the model, print the finding, and return whether the request succeeded."""
    from eca.engine.admin.doctor import probe_model

    try:
        with conversation.screen.working(f"Trying {printable(settings.model)}"):
            finding = probe_model(settings)
    except EcaError as error:
        # The client's errors advise resuming, but there is no thread to resume here.
        conversation.dialogue.print(f"✗ {str(error).replace(', then resume', '')}", "red")
        return False
    conversation.dialogue.print(f"{settings.model}: {finding.text}", "green" if finding.level == "ok" else "yellow")
    return True


def _apply_settings(settings: Settings, conversation: Conversation) -> None:
    """Use the settings for the rest of this process, and offer to save them in the user's config file."""
    dialogue, home = conversation.dialogue, conversation.engine.home
    values = {"model": settings.model, "base_url": settings.base_url, "api_key": settings.api_key.get_secret_value()}
    overriding = [
        name for key in values for name in VARIABLES[key] if os.environ.get(name) not in (None, "", values[key])
    ]
    without_key = ["Yes, but not the key (you then set ECA_API_KEY)"] if values["api_key"] else []
    options = ["Yes", "No, only this once", *without_key]
    choice = dialogue.pick(f"Save this in {home.config}, which only you can read?", options)
    if choice in (0, 2):
        save_settings(home, values | {"provider": ""} | ({"api_key": ""} if choice else {}))
        if overriding:
            dialogue.warn(
                f"Next time, {' and '.join(overriding)} in your environment will override the saved settings."
            )
    # If there is no key, set a placeholder, so that a key meant for another provider is not sent to this endpoint.
    os.environ.update({VARIABLES[key][0]: value or "none" for key, value in values.items()})
    conversation.flags.pop("model", None)
    conversation.flags.pop("base_url", None)
    conversation.flags.pop("provider", None)
    os.environ.pop("ECA_PROVIDER", None)
    if conversation.details:
        conversation.flags["base_url"], conversation.base_url_thread = settings.base_url, conversation.thread
    dialogue.print("Ready. Type a task.", "dim")
