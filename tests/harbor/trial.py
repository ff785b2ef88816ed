"""One trial of the agent, through Harbor's own classes, in a folder in the place of a container. Needs Harbor."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from harbor.agents.factory import AgentFactory
from harbor.environments.base import ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Trajectory
from harbor.models.trial.config import AgentConfig, TaskConfig, TrialConfig
from harbor.models.trial.result import TrialResult
from harbor.models.verifier.result import VerifierResult


class Here:
    async def exec(self, command, env=None, **_):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = await asyncio.create_subprocess_exec("bash", "-c", command, env=os.environ | (env or {}), **streams)
        out, err = await process.communicate()  # as in a container, a timeout leaves the command running
        return ExecResult(stdout=out.decode(), stderr=err.decode(), return_code=process.returncode)


async def time_out(running):
    """Cancel the run as Harbor's timeout does, once the task has made this file."""
    while not Path("time-is-up").exists():
        await asyncio.sleep(0.05)
    running.cancel()


async def main(folder, instruction, model="local/org/tiny"):
    (logs := folder / "agent").mkdir(parents=True)
    options = {"harness": "minimal", "skip_install": True}
    config = AgentConfig(import_path="eca.harbor:EcaAgent", model_name=model, kwargs=options)
    agent = AgentFactory.create_agent_from_config(config, logs_dir=logs, environment_logs_dir=logs)
    context = AgentContext()
    running = asyncio.create_task(agent.run(instruction, Here(), context))
    timer = asyncio.create_task(time_out(running))
    with suppress(asyncio.CancelledError):
        await running
    timer.cancel()
    agent.populate_context_post_run(context)
    Trajectory.model_validate_json((logs / "trajectory.json").read_text())

    task = TaskConfig(path=Path.cwd())
    result = TrialResult(
        task_name="greet",
        trial_name=folder.name,
        trial_uri=folder.as_uri(),
        task_id=task.get_task_id(),
        task_checksum="",
        source="terminal-bench",
        config=TrialConfig(task=task, agent=config),
        started_at=datetime.now(UTC),
        agent_info=agent.to_agent_info(),
        agent_result=context,
        verifier_result=VerifierResult(rewards={"reward": float(Path("greeting").exists())}),
    )
    (folder / "result.json").write_text(result.model_dump_json())


asyncio.run(main(Path(sys.argv[1]), *sys.argv[2:]))
