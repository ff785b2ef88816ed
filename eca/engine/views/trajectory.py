"""A thread's current branch in Harbor's Agent Trajectory Interchange Format (ATIF)."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from eca.checkpoints.steps import Step
from eca.checkpoints.store import Store
from eca.core.records import Briefing, Check, Compaction, Note, Record, Reply, Request, Result
from eca.core.stages import Visit
from eca.core.state import Usage
from eca.engine.views.threads import Listing


def as_atif(thread: Listing, steps: Sequence[Step], store: Store) -> Iterator[str]:
    state = steps[-1].state
    branch, harness = store.branch(state), store.harness(state)
    turns: list[dict[str, Any]] = [{"source": "system", "message": harness.prompt.system.strip()}]
    latest_reply: dict[str, Any] = {}
    for record in branch.records:
        if isinstance(record, Result):
            call = latest_reply["tool_calls"][record.call]["tool_call_id"]
            results = latest_reply.setdefault("observation", {"results": []})["results"]
            results.append(
                {"source_call_id": call, "content": record.text, "extra": {"ref": record.ref, "ok": record.ok}}
            )
        elif turn := _turn(record):
            turns.append({"timestamp": datetime.fromtimestamp(record.at, UTC).isoformat(), **turn})
            latest_reply = turns[-1] if isinstance(record, Reply) else latest_reply
    agent = {"name": "eca", "version": metadata.version("eca"), "model_name": store.options(state).target.model}
    totals = {f"total_{name}": value for name, value in _metrics(branch.usage()).items()}
    trajectory = {
        "schema_version": "ATIF-v1.7",
        "session_id": thread.id,
        "agent": agent | {"extra": {"harness": harness.identity}},
        "steps": [{"step_id": number, **turn} for number, turn in enumerate(turns, 1)],
        "final_metrics": totals | {"total_steps": len(turns)},
        "extra": {"status": thread.status, "model_requests": state.task.steps},
    }
    yield json.dumps(trajectory, indent=2)


def _turn(record: Record) -> dict[str, Any] | None:
    match record:
        case Request():
            return {"source": "user", "message": record.text}
        case Reply():
            calls = [
                # Make up unique ids, because providers can reuse theirs.
                {"tool_call_id": f"{record.ref}.{index}", "function_name": call.name, "arguments": call.values}
                for index, call in enumerate(record.calls)
            ]
            return {
                "source": "agent",
                "model_name": record.target.model,
                "message": record.text,
                "reasoning_content": record.reasoning or None,
                "tool_calls": calls or None,
                "metrics": _metrics(record.usage),
                "extra": {"fault": record.fault} if record.fault else None,
            }
        case Briefing() | Note() if record.text:
            return {"source": "system", "message": record.text}
        case Check():
            return {
                "source": "system",
                "message": f"Check: {record.command}",
                "observation": {"results": [{"content": record.text}]},
            }
        case Visit():
            where = f" in thread {record.thread}" if record.thread else ""
            return {
                "source": "system",
                "message": f"Stage {record.stage} {record.result.status}{where}. {record.reason}".strip(),
            }
        case Compaction():
            return {"source": "system", "message": f"The context was compacted.\n{record.summary}".strip()}
    return None


def _metrics(usage: Usage) -> dict[str, float | None]:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cached_tokens,
        "cost_usd": usage.cost,
    }
