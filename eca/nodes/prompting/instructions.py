"""The instructions that depend on the thread: its mode, workspace, sandbox, check, skills and agent.

They are sent as messages and not in the system prompt, so that changing them keeps the provider's cache valid.
"""

from collections.abc import Iterator

from eca.core.state import State
from eca.nodes.context import RunContext


def current_instructions(state: State, run: RunContext) -> Iterator[str]:
    options, note = run.options, run.harness.note
    yield note("mode_verdict" if options.gives_verdict else f"mode_{options.mode}")
    for old in state.former_workspaces:
        yield note("moved", old=old, new=options.workspace)
    if options.role and options.role.relation == "delegate":
        yield note("role_delegate")
    if options.role and options.role.stage and options.role.is_checked:
        yield note("role_stage", stage=options.role.stage.id)
    if options.writes is not None:
        yield note("stage_writes", allowed=", ".join(options.writes) or "none")
    if options.expects_failure:
        yield note("stage_expects_failure")
    if options.sandbox:
        yield note("sandbox")
    if options.verify:
        yield note("pinned_check", command=options.verify)
    if options.tests:
        yield note("pinned_tests", command=options.tests)
    if state.task.proof == "require":
        yield note("proof_required")
    if skills := run.toolbox.extensions.text:
        yield skills
    if agent := run.toolbox.agent:
        yield note("agent", name=agent.name, prompt=agent.prompt)
    elif state.persona is not None:
        yield note("no_agent")
