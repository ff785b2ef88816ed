"""Serves one editor on stdin and stdout, until it disconnects or a signal arrives."""

import asyncio
import os
import signal
from typing import cast

import acp

from eca.engine.args import RunArgs
from eca.frontends.acp.agent import Agent


def serve(args: RunArgs) -> int:
    """Return the exit code. Running tasks are stopped first, as by Ctrl-C, and can be resumed."""
    return asyncio.run(_serve(args))


async def _serve(args: RunArgs) -> int:
    reader, writer = await acp.stdio_streams(limit=2**20)
    # The streams use copies of the descriptors. Nothing else may read the editor's messages, or print to it.
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)

    agent, signals = Agent(args), asyncio.Queue[int]()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    serving = asyncio.create_task(acp.run_agent(cast(acp.Agent, agent), writer, reader, observers=[agent.observe]))
    signalled = asyncio.create_task(signals.get())
    await asyncio.wait([serving, signalled], return_when=asyncio.FIRST_COMPLETED)
    await agent.close()
    if signalled.done():
        return 128 + signalled.result()
    serving.result()
    return 0
