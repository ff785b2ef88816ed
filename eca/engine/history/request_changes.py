"""Finds where a replay would send the model something other than what was sent."""

import difflib
import json
from collections.abc import Sequence
from itertools import groupby, islice
from typing import Any

from eca.checkpoints.store import Store
from eca.config.harness import Harness
from eca.core.branch import Branch
from eca.core.records import Reply
from eca.models.context.request import RequestBuilder
from eca.nodes.context import RunContext

_MAX_LINES = 20


class RequestChanges:
    """Compares the requests of one segment of a replay with the recorded ones."""

    def __init__(self, store: Store, recorded_harness: Harness) -> None:
        self._store, self._harness = store, recorded_harness
        self._then, self._now = RequestBuilder(), RequestBuilder()

    def in_latest_request(self, run: RunContext) -> str:
        """A diff of the first part that differs, or an empty string."""
        reply = next(run.journal.latest(Reply))
        tools, now_tools = json.loads(self._store.blobs.get(reply.tools)), run.toolbox.schemas
        if tools != now_tools:
            return text_diff("the tools", _listed(tools), _listed(now_tools))
        if run.harness == self._harness:
            return ""
        before = Branch(run.journal.before(reply.id))
        sent = self._then.build(before, self._harness, tools, reply.target).messages
        now = self._now.build(before, run.harness, tools, reply.target).messages
        pairs = ((one, other) for one, other in zip(sent, now, strict=False) if one.text != other.text)
        return next((text_diff(f"a {one.role} message", one.text, other.text) for one, other in pairs), "")


def text_diff(what: str, then: str, now: str) -> str:
    lines = difflib.unified_diff(
        then.splitlines(), now.splitlines(), f"{what}, as sent", f"{what}, now", n=1, lineterm=""
    )
    runs = groupby(lines, lambda line: line[0])  # a long removal must not push its replacement out of view
    return "\n".join(islice((line for _, run in runs for line in islice(run, _MAX_LINES // 4)), _MAX_LINES))


def _listed(tools: Sequence[dict[str, Any]]) -> str:
    return "\n".join(
        f"{each['name']}: {json.dumps(each[key])}" for each in tools for key in ("description", "parameters")
    )
