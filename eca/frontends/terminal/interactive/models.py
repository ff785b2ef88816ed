"""Walking the user through choosing a model."""

import os

from pydantic import ValidationError

from eca.config.settings import VARIABLES, Settings
from eca.core.errors import EcaError, problems
from eca.engine.admin.endpoints import PROVIDERS, list_models, save_settings
from eca.frontends.terminal.escaping import printable
from eca.frontends.terminal.interactive.conversation import Conversation
from eca.frontends.terminal.interactive.dialogue import Dialogue

_ELSEWHERE = "Another provider…"


def choose_model(conversation: Conversation) -> None:
    """From the present endpoint, for this conversation; or from the start, to be saved."""
    settings = conversation.settings
    name = _model(settings, conversation, [_ELSEWHERE]) if settings.has_endpoint else _ELSEWHERE
    if name == _ELSEWHERE:
        set_up(conversation)
    elif name:
        conversation.flags["model"] = name


def set_up(conversation: Conversation) -> None:
    while (settings := _endpoint(conversation)) and (name := _model(settings, conversation, [])):
        settings = Settings.model_validate(settings.model_dump() | {"model": name})
        if _works(settings, conversation):
            _keep(settings, conversation)
            return
    conversation.dialogue.tell("Nothing was changed. /model asks again.", "dim")


def _endpoint(conversation: Conversation) -> Settings | None:
    dialogue, present = conversation.dialogue, conversation.settings
    kept = [f"{present.public_url}, as it is set now"] if present.has_endpoint else []
    options = [*kept, *(f"{each.name:<11} {each.url}" for each in PROVIDERS), "Another OpenAI-compatible endpoint"]
    if (choice := dialogue.pick("Where is your model served?", options)) is None:
        return None
    if choice < len(kept):
        return present
    provider = next(iter(PROVIDERS[choice - len(kept) :]), None)
    while url := provider.url if provider else dialogue.ask("Its base URL?", "such as http://localhost:8000/v1"):
        try:
            keyless = Settings(base_url=url)
            if provider and not provider.key_variable:
                return keyless
            key = _key(dialogue, provider.key_variable if provider else "")
            return None if key is None else Settings.model_validate({"base_url": url, "api_key": key})
        except ValidationError as error:
            dialogue.warn(problems(error))
    return None


def _key(dialogue: Dialogue, variable: str) -> str | None:
    found = os.environ.get(variable, "")
    hint = (
        f"Enter alone takes ${variable}" if found else "It is not shown" if variable else "Enter alone if it takes none"
    )
    while (typed := dialogue.ask("Its API key?", hint, secret=True)) == "" and variable and not found:
        dialogue.tell("This provider needs one.", "yellow")
    return typed if typed is None else typed or found


def _model(settings: Settings, conversation: Conversation, more: list[str]) -> str | None:
    with conversation.screen.working(f"Asking {settings.public_url} for its models"):
        conversation.loading.join()
        names = list_models(settings)
    conversation.dialogue.tell("Which model? It must be able to call tools.", "bold")
    options, hint = [*names, *more], "or type its name" if names else "The endpoint lists none; type its name"
    chosen = names.index(settings.model) if settings.model in names else 0
    entry = conversation.dialogue.choose(options, hint, chosen=chosen, words=names)
    return options[entry] if isinstance(entry, int) else entry


def _works(settings: Settings, conversation: Conversation) -> bool:
    from eca.engine.admin.doctor import probe_model

    try:
        with conversation.screen.working(f"Trying {printable(settings.model)}"):
            finding = probe_model(settings)
    except EcaError as error:
        conversation.dialogue.tell(f"✗ {str(error).replace(', then resume', '')}", "red")
        return False
    conversation.dialogue.tell(f"{settings.model}: {finding.text}", "green" if finding.level == "ok" else "yellow")
    return True


def _keep(settings: Settings, conversation: Conversation) -> None:
    dialogue, home = conversation.dialogue, conversation.engine.home
    values = {"model": settings.model, "base_url": settings.base_url, "api_key": settings.api_key.get_secret_value()}
    outranking = [
        name for key in values for name in VARIABLES[key] if os.environ.get(name) not in (None, "", values[key])
    ]
    options = [
        "Yes",
        *["Yes, but not the key (you then set ECA_API_KEY)"] * bool(values["api_key"]),
        "No, only this once",
    ]
    choice = dialogue.pick(f"Save this in {home.config}, which only you can read?", options)
    if choice is not None and choice < len(options) - 1:
        save_settings(home, values | ({"api_key": ""} if choice else {}))
        if outranking:
            dialogue.warn(f"Next time, {' and '.join(outranking)} in your environment will outrank what is saved.")
    # With no key, a placeholder, so that one meant for another provider is not sent here.
    os.environ.update({VARIABLES[key][0]: value or "none" for key, value in values.items()})
    conversation.flags.pop("model", None)
    conversation.flags.pop("base_url", None)
    if conversation.details:
        conversation.flags["base_url"], conversation.moved = settings.base_url, conversation.thread
    dialogue.tell("Ready. Give it a task.", "dim")
