"""The options of a run, declared once. The command line's flags and the keywords of `eca.api` are made from these.

This module imports nothing slow, because `eca --help` loads it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typing_extensions import TypedDict  # pydantic rejects typing.TypedDict before Python 3.12


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line. The option's type determines the values that it accepts."""

    help: str
    metavar: str | None = None
    names: tuple[str, ...] = ()  # by default, the option's own name with dashes
    path: Literal["file", "folder", "new file"] | None = None


class EndpointFlags(TypedDict, total=False):
    model: Annotated[str, Flag("The model.  [env: ECA_MODEL]", "NAME")]
    provider: Annotated[
        str, Flag("Sets the URL, the protocol and the key's variable, such as anthropic.  [env: ECA_PROVIDER]", "NAME")
    ]
    base_url: Annotated[str, Flag("The endpoint.  [env: ECA_BASE_URL]", "URL")]
    api: Annotated[
        Literal["chat", "responses", "anthropic"],
        Flag("The protocol.  [env: ECA_API; default: the provider's own, else chat]"),
    ]
    effort: Annotated[Literal["low", "medium", "high"], Flag("How much the model reasons.  [default: its own]")]
    wait_for_limit: Annotated[bool, Flag("If a usage limit names its reset time, sleep until then and go on.")]
    stream: Annotated[bool, Flag("Whether replies are streamed.  [default: stream]")]
    env_file: Annotated[str | Path, Flag("Read the model, endpoint and key from this file.", path="file")]


class BudgetFlags(TypedDict, total=False):
    max_steps: Annotated[int, Flag("The most model requests for a task.  [default: 200]", "N")]
    max_tokens: Annotated[int, Flag("The most tokens for a task, in and out.", "N")]
    max_cost: Annotated[float, Flag("The most that a task may cost.", "USD")]
    max_time: Annotated[str | float, Flag("The most working time for a task, such as 90s, 30m or 2h.", "DURATION")]
    context_window: Annotated[int, Flag("The model's window.  [default: published, or learned]", "TOKENS")]


class TaskFlags(TypedDict, total=False):
    mode: Annotated[
        Literal["code", "plan", "chat"],
        Flag("code changes files; plan does so only in approved phases; chat never does.  [default: code]"),
    ]
    yes: Annotated[bool, Flag("Approve phases and calls without asking.", names=("--yes/--no-yes", "-y"))]
    verify: Annotated[str, Flag("The check that must pass before the task is done.", "CMD")]
    tests: Annotated[str, Flag("The wider tests, none of which the change may break.", "CMD")]
    proof: Annotated[
        Literal["report", "require", "off"],
        Flag("Look for a test that fails without the change, insist on one, or do not look.  [default: report]"),
    ]
    review: Annotated[bool, Flag("Before the end, have a subagent with a fresh context review the diff.")]
    jobs: Annotated[int, Flag("The most child threads that run at once.  [default: 4]", "N")]
    allow: Annotated[list[str], Flag("Allow commands that begin with these words.", "RULE")]
    deny: Annotated[list[str], Flag("Refuse commands that begin with these words.", "RULE")]
    sandbox: Annotated[bool, Flag("Run commands inside bubblewrap, where they need no approval.")]
    hide: Annotated[list[str], Flag("Another file or folder for the sandbox to hide.", "PATH")]
    agent: Annotated[str, Flag("A custom agent to work as, or `default`.", "NAME")]
    setup: Annotated[str, Flag("What a worker runs in each new workspace, to rebuild ignored files.", "CMD")]


class Flags(EndpointFlags, BudgetFlags, TaskFlags, total=False):
    """The user's choices for a thread. The thread keeps each one until its flag is given again."""


class ThreadFlags(Flags, total=False):
    harness: Annotated[str | Path, Flag("The prompts, tools and limits to run with.", "NAME|FILE")]
    workspace: Annotated[str | Path, Flag("The workspace.  [default: this folder]", "DIR", ("-C",), "folder")]


class Options(ThreadFlags, total=False):
    """The flags of `eca run`. Those that are declared here apply to one run only."""

    abandon: Annotated[
        bool, Flag("Drop the thread's unfinished task and its todos, and keep its files.", names=("--abandon",))
    ]
    attach: Annotated[list[str] | list[Path], Flag("Send this text file or image with the task.", "PATH")]
    attempts: Annotated[int, Flag("Make this many independent attempts, and apply the best.", "N")]
    each: Annotated[
        str | Path | list[str], Flag("Run the task once for each line of this file, or of stdin for -.", "FILE")
    ]
    commit: Annotated[bool, Flag("With --each, make a git commit of each item that is applied.", names=("--commit",))]
    retry: Annotated[
        bool, Flag("Run the failed items or attempts, or a workflow's failed stage, again.", names=("--retry",))
    ]
    workflow: Annotated[str | Path, Flag("Run the task through this workflow.", "NAME|FILE")]
    inputs: Annotated[
        list[str] | dict[str, str], Flag("A value for one of the workflow's inputs.", "NAME=VALUE", ("--input",))
    ]
    break_before: Annotated[list[str], Flag("From now on, stop each time before this node or stage.", "NODE")]
    no_break: Annotated[bool, Flag("Clear the thread's breakpoints.", names=("--no-break",))]
    step: Annotated[bool, Flag("Run only the next node.", names=("--step",))]
    trace: Annotated[str | Path, Flag("Add spans and policy events to this file.", path="new file")]
    restore: Annotated[bool, Flag("Apply the thread's changes to the folder that -C names.", names=("--restore",))]
    at: Annotated[int | str, Flag("Do nothing unless the thread still waits at this step.", "STEP")]
