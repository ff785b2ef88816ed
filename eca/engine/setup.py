"""Working out how a run is to go, from what the thread kept, what was given now and the settings as they are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.agent import NO_AGENT, Agent
from eca.config.agent_store import AgentStore
from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.config.manifests import Manifests
from eca.config.options import TaskSettings, ThreadOptions
from eca.config.settings import DEMO, Settings, load_settings, without_credentials
from eca.core.errors import UsageError, suggest
from eca.core.home import Home
from eca.core.state import Mode, State
from eca.core.text import MAX_TEXT_CHARS, valid_unicode
from eca.engine.args import RunArgs


class OtherEndpoint(UsageError):
    """The settings now name another endpoint than the one that the thread's conversation has gone to."""


@dataclass(frozen=True)
class Setup:
    options: ThreadOptions
    settings: Settings
    harness: Harness
    agent: str  # the thread's
    persona: Agent | None  # the one in force, which may be the task's own

    def write_into(self, state: State, store: Store) -> None:
        workspace = self.options.workspace
        if state.options and state.instructions:  # until the model has been told anything, it knows of no other
            state.former_workspaces = sorted({*state.former_workspaces, store.options(state).workspace} - {workspace})
        state.options, state.harness = store.blobs.put_value(self.options), store.blobs.put_value(self.harness)
        state.agent = self.agent
        if self.persona or state.persona:
            state.persona = store.blobs.put_value(self.persona) if self.persona else ""


def set_up(store: Store, thread: Thread, state: State | None, args: RunArgs, called_on: str) -> Setup:
    """`called_on` is the agent that the task names, if it names one."""
    is_elsewhere = thread.repository and not args.is_worker
    if is_elsewhere and (args.workspace or args.trace or "env_file" in args.flags):
        raise UsageError(
            "A worker runs this thread, and cannot see this machine. Leave out -C, --trace and --env-file."
        )
    if args.workspace:
        folder = str(check_workspace(args.workspace, store.home))
        thread.project = folder if thread.project == thread.workspace else thread.project
        thread.workspace = folder
    workspace, project = Path(thread.workspace) if is_elsewhere else thread.folder(), Path(thread.project)
    before = store.options(state) if state else None
    kept = before.flags if before else args.flags

    agent = args.flags.get("agent")
    agent = agent if agent is not None else state.agent if state else store.home.project(project).agent
    agent = "" if agent.lower() in NO_AGENT else agent
    persona = _persona(AgentStore(store.home, project), called_on or agent, store.persona(state) if state else None)
    flags = Flags(model=persona.model) | args.flags if persona and persona.model else args.flags

    if before:
        submitted = before.submitted
    else:
        own = resolve_settings(store.home, _submitted_from(thread), Flags()) if is_elsewhere else Settings()
        submitted = own.model_dump(include=set(TaskSettings.model_fields), exclude_defaults=True)
    settings = resolve_settings(store.home, project, flags, kept, thread.model, submitted, pinned=not thread.repository)
    if state and not args.harness and (thread.model == DEMO) == (settings.model == DEMO):
        harness = store.harness(state)
    else:
        chosen = DEMO if settings.model == DEMO else args.harness or settings.harness
        harness = Manifests(store.home, project).load(chosen) if isinstance(chosen, str) else chosen
    if before and not (thread.repository or "base_url" in args.flags):
        _check_same_endpoint(settings, before, thread.id)
        if "base_url" in kept and settings.key_id not in ("", before.key_id):
            _check_key_is_for(settings, resolve_settings(store.home, project, flags, kept, pinned=False), thread.id)
    options = resolve_options(store, workspace, project, kept | args.flags, settings)
    options.submitted = submitted
    options.endpoint = settings.public_url if settings.model != DEMO else before.endpoint if before else ""
    options.key_id = settings.key_id
    if is_elsewhere and before and not args.flags.keys() - {"agent"}:
        options = before  # the worker's settings count, and not this machine's
    return Setup(options, settings, harness, agent, persona)


def _submitted_from(thread: Thread) -> Path:
    """The project whose settings go with a queued thread: its repository if that is here, or else this folder."""
    return repository if (repository := Path(thread.repository or "")).is_dir() else Path.cwd()


def mentioned_agent(text: str, thread: Thread, home: Home) -> str:
    """The one that a message begins by calling on. A mistyped name must not run the task with every tool."""
    if not (mention := re.match(r"\s*@([\w-]+)[,:]?\s+\S", text)):
        return ""
    name, agent_store = mention[1], AgentStore(home, Path(thread.project))
    if agent_store.find(name):
        return name
    if not Path(thread.workspace, name).exists() and (near := suggest(name, (each.name for each in agent_store.all()))):
        raise UsageError(f"There is no agent {name!r}.{near} If you mean none, leave out the @.")
    return ""


def refuse_mention(text: str, thread: Thread, home: Home) -> None:
    if name := mentioned_agent(text, thread, home):
        raise UsageError(f"@{name} takes a whole task, and one is under way. Send this when it has ended.")


def _persona(agent_store: AgentStore, name: str, stored: Agent | None) -> Agent | None:
    """Its file is read afresh. If that is gone, a thread goes on with the copy that it stored."""
    if stored and stored.name.casefold() == name.casefold() and not agent_store.find(name):
        return stored
    return agent_store.get(name).opened() if name else None


def resolve_settings(
    home: Home,
    project: Path,
    given: Flags,
    kept: Flags | None = None,
    model: str = "",
    submitted: Mapping[str, Any] = {},
    *,
    pinned: bool = True,
) -> Settings:
    """The settings for one run. With `pinned`, a kept --base-url outranks the environment, as other kept flags do."""
    flags: dict[str, Any] = {**(kept or {}), **given}
    chosen = {**submitted, **{name: value for name, value in flags.items() if name in Settings.model_fields}}
    chosen |= {rules: [*submitted.get(rules, ()), *flags.get(rules, ())] for rules in ("allow", "deny")}
    kept_url, env_file = (kept or Flags()).get("base_url"), Path(flags["env_file"]) if flags.get("env_file") else None

    def load(base_url: str | None) -> Settings:
        return load_settings(
            home, project, chosen | {"base_url": base_url}, {"model": model, "base_url": kept_url}, env_file
        )

    settings = load(given.get("base_url"))
    if "base_url" in given or not (pinned and kept_url):
        return settings
    # A kept URL has lost any credentials that were in it, so the settings' own is better where it is the same place.
    return settings if settings.public_url == (kept_one := load(kept_url)).public_url else kept_one


def resolve_options(store: Store, workspace: Path, project: Path, flags: Flags, settings: Settings) -> ThreadOptions:
    from eca.permissions.shell import check_rule  # it loads a parser, which commands that only read do not need

    values = settings.model_dump(include=set(ThreadOptions.model_fields))
    values |= {"mode": flags.get("mode", Mode.CODE), "yes": flags.get("yes", False)}
    values["allow"] += store.home.project(project).allow
    values |= {rules: list(dict.fromkeys(values[rules])) for rules in ("allow", "deny")}
    values["context_window"] = settings.context_window or store.windows.get(settings.model_at_endpoint)
    for rule in (*values["allow"], *values["deny"]):
        try:
            check_rule(rule)
        except ValueError as error:
            raise UsageError(str(error)) from None
    flags = flags | Flags(base_url=without_credentials(flags["base_url"])) if flags.get("base_url") else flags.copy()
    flags.pop("agent", None)  # the state keeps the agent, since a call can change it
    return ThreadOptions(
        workspace=str(workspace), flags=flags, target=settings.target, priced=settings.price is not None, **values
    )


def check_text(text: str, what: str) -> str:
    text = valid_unicode(text).strip()
    if not text:
        raise UsageError(f"The {what} is empty. Give it in words.")
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(f"The {what} is over {MAX_TEXT_CHARS:,} characters. Put it in a file, and name the file.")
    return text


def check_endpoint(settings: Settings, home: Home) -> None:
    if not settings.model:
        raise UsageError(
            f'No model is set. Set ECA_MODEL, pass --model, or put `model = "NAME"` in {home.config}. '
            "For a provider other than OpenAI, set ECA_BASE_URL too. `eca demo` needs no model."
        )
    if not settings.can_run:
        raise UsageError("No key is set for OpenAI. Set ECA_API_KEY, or set ECA_BASE_URL to another endpoint.")


def _check_same_endpoint(settings: Settings, before: ThreadOptions, thread: str) -> None:
    """A shell with another ECA_BASE_URL, or with none, must not send the conversation somewhere else."""
    # Release 0.1 stored only the host.
    was, now = (before.endpoint, settings.public_url) if before.endpoint else (before.target.host, settings.target.host)
    if was and was != now and settings.model != DEMO:
        named = f"the settings now name {now}" if "base_url" in settings.model_fields_set else "no endpoint is set now"
        raise OtherEndpoint(
            f"Nothing was sent: thread {thread} uses {was}, and {named}. "
            "Set ECA_BASE_URL as it was, or move the thread with --base-url."
        )


def _check_key_is_for(pinned: Settings, unpinned: Settings, thread: str) -> None:
    """A new key that is set beside another endpoint is that endpoint's, and must not go to the thread's."""
    if unpinned.public_url != pinned.public_url and pinned.model != DEMO:
        raise OtherEndpoint(
            f"Nothing was sent: thread {thread} uses {pinned.public_url}, and the key is now set with "
            f"{unpinned.public_url}. Set the key as it was, or choose the endpoint with --base-url."
        )


def check_workspace(workspace: Path, home: Home) -> Path:
    workspace = workspace.resolve()
    if str(workspace) != valid_unicode(str(workspace)):
        raise UsageError("The workspace's path is not UTF-8. Rename the folder.")
    if workspace.is_relative_to(home.path) and not workspace.is_relative_to(home.demo.parent):
        raise UsageError(f"{workspace} is in eca's state folder. Work elsewhere, or set ECA_HOME to another folder.")
    return workspace
