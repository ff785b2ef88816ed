"""Working out how a run is to go, from what the thread kept, what was given now and the settings as they are."""

from dataclasses import dataclass, field
from pathlib import Path

from eca.checkpoints.store import Store
from eca.core.errors import UsageError
from eca.core.harness import Harness
from eca.core.home import Home
from eca.core.options import Flags, Options
from eca.core.settings import OPENAI_URL, Settings, load_settings, without_credentials
from eca.core.text import valid_unicode


@dataclass(frozen=True)
class Given:
    """What a front end passes for one run. Anything left out stays as the thread has it."""

    flags: Flags = field(default_factory=Flags)
    workspace: Path | None = None
    harness: str | None = None


@dataclass(frozen=True)
class Setup:
    options: Options
    settings: Settings
    harness: Harness


def resolve_settings(home: Home, project: Path, given: Flags, kept: Flags | None = None, model: str = "") -> Settings:
    """The endpoint is read afresh: one that a flag named earlier counts only if nothing names another now."""
    kept = kept or Flags()
    flags = kept.updated(given)
    chosen = flags.model_dump(include=set(Settings.model_fields)) | {"base_url": given.base_url}
    fallback = {"model": model, "base_url": kept.base_url}
    return load_settings(home, project, chosen, fallback, Path(flags.env_file) if flags.env_file else None)


def resolve_options(store: Store, workspace: Path, project: Path, flags: Flags, settings: Settings) -> Options:
    from eca.tools.shell import check_rule  # it loads a parser, which commands that only read do not need

    values = settings.model_dump(include=set(Options.model_fields))
    values |= flags.model_dump(include={"mode", "yes"}, exclude_none=True)
    values["allow"] += store.home.project(project).allow
    values["context_window"] = settings.context_window or store.windows.get(settings.model_at_endpoint)
    for rule in (*values["allow"], *values["deny"]):
        try:
            check_rule(rule)
        except ValueError as error:
            raise UsageError(str(error)) from None
    flags = flags.model_copy(update={"base_url": flags.base_url and without_credentials(flags.base_url)})
    return Options(
        workspace=str(workspace), flags=flags, target=settings.target, priced=settings.price is not None, **values
    )


def check_endpoint(settings: Settings, home: Home) -> None:
    if not settings.model:
        raise UsageError(
            f'No model is set. Set ECA_MODEL, pass --model, or put `model = "NAME"` in {home.config}. '
            "For a provider other than OpenAI, set ECA_BASE_URL too. `eca demo` needs no model."
        )
    if settings.base_url == OPENAI_URL and not settings.api_key.get_secret_value():
        raise UsageError("No key is set for OpenAI. Set ECA_API_KEY, or set ECA_BASE_URL to another endpoint.")


def check_workspace(workspace: Path, home: Home) -> Path:
    workspace = workspace.resolve()
    if str(workspace) != valid_unicode(str(workspace)):
        raise UsageError("The workspace's path is not UTF-8. Rename the folder.")
    if workspace.is_relative_to(home.path):
        raise UsageError(f"{workspace} is in eca's state folder. Work elsewhere, or set ECA_HOME to another folder.")
    return workspace
