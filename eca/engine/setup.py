"""Resolves a run's settings from the thread's stored options, the flags given now, and the current configuration."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from eca.checkpoints.store import Store
from eca.checkpoints.threads import Thread
from eca.config.agent import NO_AGENT, Agent
from eca.config.agent_store import AgentStore
from eca.config.claude_settings import CLAUDE_SETTINGS, permission_rules
from eca.config.flags import Flags
from eca.config.harness import Harness
from eca.config.manifests import Manifests
from eca.config.options import TaskSettings, ThreadOptions
from eca.config.providers import provider_at, without_credentials
from eca.config.settings import DEMO, Settings, load_settings
from eca.config.tool_rules import ToolRules
from eca.config.trust import Trust
from eca.core.errors import UsageError, suggest
from eca.core.home import Home
from eca.core.state import Mode, State
from eca.core.text import MAX_TEXT_CHARS, valid_unicode
from eca.engine.args import RunArgs

MOVING_FLAGS = ("base_url", "provider")  # each of them moves a thread to another endpoint


class OtherEndpoint(UsageError):
    """The settings now name a different endpoint from the one that the thread's conversation was sent to."""


@dataclass(frozen=True)
class Setup:
    """Everything that has been resolved for one run of a thread."""

    options: ThreadOptions
    settings: Settings
    harness: Harness
    agent: str  # the name of the thread's agent
    persona: Agent | None  # the agent in effect, which may be one that the task names with @

    def write_into(self, state: State, store: Store) -> None:
        workspace = self.options.workspace
        if state.options and state.instructions:  # otherwise the model has not been told of any workspace yet
            state.former_workspaces = sorted({*state.former_workspaces, store.options(state).workspace} - {workspace})
        state.options, state.harness = store.blobs.put_value(self.options), store.blobs.put_value(self.harness)
        state.agent = self.agent
        if self.persona or state.persona:
            state.persona = store.blobs.put_value(self.persona) if self.persona else ""


def set_up(store: Store, thread: Thread, state: State | None, args: RunArgs, task_agent: str) -> Setup:
    """Resolve the setup for one run. `task_agent` is the agent that the task names with @, if any."""
    is_for_workers = thread.repository and not args.is_worker
    if is_for_workers:
        _check_worker_can_honour(args, thread)
    if args.workspace:
        folder = str(check_workspace(args.workspace, store.home))
        thread.project = folder if thread.project == thread.workspace else thread.project
        thread.workspace = folder
    workspace, project = Path(thread.workspace) if is_for_workers else thread.folder(), Path(thread.project)
    before = store.options(state) if state else None
    stored = _without_old_endpoint(before.flags, args.flags) if before else args.flags

    agent = args.flags.get("agent")
    agent = agent if agent is not None else state.agent if state else store.home.project(project).agent
    agent = "" if agent.lower() in NO_AGENT else agent
    persona = _load_agent(
        AgentStore(store.home, project), task_agent or agent, store.active_agent(state) if state else None
    )
    flags = Flags(model=persona.model) | args.flags if persona and persona.model else args.flags

    if before:
        submitted = before.submitted
    else:
        own = resolve_settings(store.home, submitting_project(thread), Flags()) if is_for_workers else Settings()
        submitted = own.model_dump(include=set(TaskSettings.model_fields), exclude_defaults=True)
    settings = resolve_settings(
        store.home, project, flags, stored, thread.model, submitted, pinned=not thread.repository
    )
    if state and not args.harness and (thread.model == DEMO) == (settings.model == DEMO):
        harness = store.harness(state)
    else:
        chosen = DEMO if settings.model == DEMO else args.harness or settings.harness
        harness = Manifests(store.home, project).load(chosen) if isinstance(chosen, str) else chosen
    if before and not (thread.repository or args.flags.keys() & MOVING_FLAGS):
        _check_same_endpoint(settings, before, thread.id)
        if "base_url" in stored and settings.key_id not in ("", before.key_id):
            _check_key_is_for(settings, resolve_settings(store.home, project, flags, stored, pinned=False), thread.id)
    options = resolve_options(store, workspace, project, stored | args.flags, settings)
    options = options.restricted_to(before.role) if before and before.role and thread.is_child else options
    options.submitted = submitted
    options.endpoint = settings.public_url if settings.model != DEMO else before.endpoint if before else ""
    options.key_id = settings.key_id
    if is_for_workers and before and not args.flags.keys() - {"agent"}:
        options = before  # the worker's settings apply, and not this machine's
    return Setup(options, settings, harness, agent, persona)


def _check_worker_can_honour(args: RunArgs, thread: Thread) -> None:
    if args.workspace or args.trace or "env_file" in args.flags:
        raise UsageError(
            "A worker runs this thread, and cannot see this machine's files. Leave out -C, --trace and --env-file."
        )
    if "provider" in args.flags and not (args.flags_are_defaults or thread.is_child):
        raise UsageError("A worker runs this thread, with its own provider. Give --provider to `eca worker` instead.")


def _without_old_endpoint(stored: Flags, given: Flags) -> Flags:
    """A thread that is moved forgets where it was, so that the old provider's key and protocol do not go with it."""
    moves = {name: value for name, value in given.items() if name in MOVING_FLAGS}
    if all(stored.get(name) in (value, without_credentials(str(value))) for name, value in moves.items()):
        return stored
    return cast(Flags, {name: value for name, value in stored.items() if name not in (*MOVING_FLAGS, "api")})


def submitting_project(thread: Thread) -> Path:
    """The project whose files apply to a new task.

    For a thread on workers, that is its repository if that is local, and otherwise the current folder.
    """
    if not thread.repository:
        return Path(thread.project)
    repository = Path(thread.repository)
    return repository if repository.is_dir() else Path.cwd()


def mentioned_agent(text: str, thread: Thread, home: Home) -> str:
    """Return the agent that a message names with a leading `@name`, or an empty string.

    A name that is close to an agent's is an error, so that a typo does not run the task with every tool.
    """
    if not (mention := re.match(r"\s*@([\w-]+)[,:]?\s+\S", text)):
        return ""
    name, agent_store = mention[1], AgentStore(home, Path(thread.project))
    if agent_store.find(name):
        return name
    if not Path(thread.workspace, name).exists() and (hint := suggest(name, (each.name for each in agent_store.all()))):
        raise UsageError(f"There is no agent {name!r}.{hint} To use no agent, leave out the @.")
    return ""


def refuse_mention(text: str, thread: Thread, home: Home) -> None:
    """Refuse a message that names an agent with @, because the agent cannot change in the middle of a task."""
    if name := mentioned_agent(text, thread, home):
        raise UsageError(f"@{name} can only start a new task. Send this message when the current task has ended.")


def _load_agent(agent_store: AgentStore, name: str, stored: Agent | None) -> Agent | None:
    """Read an agent from its file. If the file is gone, use the copy that the thread stored."""
    if stored and stored.name.casefold() == name.casefold() and not agent_store.find(name):
        return stored
    return agent_store.get(name).require_valid() if name else None


def resolve_settings(
    home: Home,
    project: Path,
    given: Flags,
    stored: Flags | None = None,
    model: str = "",
    submitted: Mapping[str, Any] = {},
    *,
    pinned: bool = True,
) -> Settings:
    """Load the settings for one run, from the flags `given` now and the flags that the thread has stored.

    With `pinned`, a stored --base-url overrides the environment, as the other stored flags do.
    """
    flags: dict[str, Any] = {**(stored or {}), **given}
    chosen = {**submitted, **{name: value for name, value in flags.items() if name in Settings.model_fields}}
    chosen |= {rules: [*submitted.get(rules, ()), *flags.get(rules, ())] for rules in ("allow", "deny")}
    if not pinned:
        chosen["provider"] = given.get("provider")
    stored_url = (stored or Flags()).get("base_url")
    env_file = Path(flags["env_file"]) if flags.get("env_file") else None

    def load(base_url: str | None) -> Settings:
        return load_settings(
            home, project, chosen | {"base_url": base_url}, {"model": model, "base_url": stored_url}, env_file
        )

    settings = load(given.get("base_url"))
    if "base_url" in given or not (pinned and stored_url):
        return settings
    # A stored URL has had its credentials removed, so prefer the configured URL if both name the same endpoint.
    return settings if settings.public_url == (with_stored_url := load(stored_url)).public_url else with_stored_url


def resolve_options(store: Store, workspace: Path, project: Path, flags: Flags, settings: Settings) -> ThreadOptions:
    """Build the options that a thread stores, and validate their allow and deny rules."""
    from eca.permissions.shell import check_rule  # loads a parser, which read-only commands do not need

    values = settings.model_dump(include=set(ThreadOptions.model_fields))
    values |= {"mode": flags.get("mode", Mode.CODE), "yes": flags.get("yes", False)}
    values["allow"] += store.home.project(project).allow
    values |= {rules: list(dict.fromkeys(values[rules])) for rules in ("allow", "deny")}
    values["tool_rules"] = _tool_rules(store.home, project, workspace)
    values["context_window"] = (
        settings.context_window or store.windows.get(settings.model_at_endpoint) or settings.window
    )
    for rule in (*values["allow"], *values["deny"]):
        try:
            check_rule(rule)
        except ValueError as error:
            raise UsageError(str(error)) from None
    flags = flags | Flags(base_url=without_credentials(flags["base_url"])) if flags.get("base_url") else flags.copy()
    flags.pop("agent", None)  # the agent is stored in the state instead, since a tool call can change it
    return ThreadOptions(
        workspace=str(workspace), flags=flags, target=settings.target, priced=settings.is_priced, **values
    )


def _tool_rules(home: Home, project: Path, workspace: Path) -> ToolRules:
    """The workspace's restrictions hold too, since a worker has the project's files only there."""
    trusted = (name for name in CLAUDE_SETTINGS if (project / name).exists() and Trust(home, project).covers(name))
    allow = dict.fromkeys(rule for name in trusted for rule in permission_rules(project / name, "allow"))
    return ToolRules(allow=list(allow)).with_restrictions_of(project, workspace)


def check_text(text: str, what: str) -> str:
    """Return the user's text, stripped, or raise `UsageError` if it is empty or too long. `what` names the text."""
    text = valid_unicode(text).strip()
    if not text:
        raise UsageError(f"The {what} is empty. Give it some text.")
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(f"The {what} is over {MAX_TEXT_CHARS:,} characters. Put it in a file, and name the file.")
    return text


def check_endpoint(settings: Settings, home: Home) -> None:
    """Raise `UsageError` if no model is set, or if the endpoint needs a key and none is set."""
    if not settings.model:
        raise UsageError(
            f'No model is set. Set ECA_MODEL, pass --model, or put `model = "NAME"` in {home.config}. '
            "For a provider other than OpenAI, set ECA_PROVIDER or ECA_BASE_URL too. `eca demo` needs no model."
        )
    if not settings.can_run:
        title = provider.title if (provider := provider_at(settings.base_url)) else settings.public_url
        raise UsageError(f"No key is set for {title}. Set {settings.key_variable}, or choose another endpoint.")


def _check_same_endpoint(settings: Settings, before: ThreadOptions, thread: str) -> None:
    """Refuse to run if the endpoint has changed, as it does in a shell with a different ECA_BASE_URL or none.

    The conversation must not be sent to another endpoint by accident.
    """
    # Release 0.1 stored only the host.
    was, now = (before.endpoint, settings.public_url) if before.endpoint else (before.target.host, settings.target.host)
    if was and was != now and settings.model != DEMO:
        named = f"the settings now name {now}" if "base_url" in settings.model_fields_set else "no endpoint is set now"
        raise OtherEndpoint(
            f"Nothing was sent: thread {thread} uses {was}, and {named}. "
            "Set ECA_BASE_URL or ECA_PROVIDER as it was, or move the thread with --base-url or --provider."
        )


def _check_key_is_for(pinned: Settings, unpinned: Settings, thread: str) -> None:
    """Refuse to send a new key to the thread's endpoint if the key is configured together with another endpoint."""
    if unpinned.public_url != pinned.public_url and pinned.model != DEMO:
        raise OtherEndpoint(
            f"Nothing was sent: thread {thread} uses {pinned.public_url}, and the key is now set with "
            f"{unpinned.public_url}. Set the key as it was, or choose the endpoint with --base-url."
        )


def check_workspace(workspace: Path, home: Home) -> Path:
    """Return the resolved path, or raise `UsageError` if it cannot be used as a workspace."""
    workspace = workspace.resolve()
    if str(workspace) != valid_unicode(str(workspace)):
        raise UsageError("The workspace's path is not UTF-8. Rename the folder.")
    if workspace.is_relative_to(home.path) and not workspace.is_relative_to(home.demo.parent):
        raise UsageError(f"{workspace} is in eca's state folder. Work elsewhere, or set ECA_HOME to another folder.")
    return workspace
