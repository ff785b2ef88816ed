"""What fills a thread's context window."""

from typing import Self

from pydantic import BaseModel

from eca.checkpoints.store import Store
from eca.core.records import Briefing, Extensions, Note
from eca.models.context.sizing import weigh_image, weigh_text
from eca.models.context.view import View
from eca.models.messages import ModelRequest
from eca.tools.catalogue import Toolbox


class ContextUse(BaseModel):
    """The estimated tokens of each part of the thread's next model request."""

    system_prompt: int
    tools: int
    instructions: int  # the description of the workspace with its AGENTS.md, and eca's notes and recalled memories
    conversation: int
    images: int
    window: int | None
    compact_at: int | None  # the size at which eca compacts the conversation

    @property
    def total(self) -> int:
        return self.system_prompt + self.tools + self.instructions + self.conversation + self.images

    @classmethod
    def of(cls, thread: str, store: Store) -> Self:
        state = store.steps.head(store.threads.get(thread).id).state
        branch, harness, options = store.branch(state), store.harness(state), store.options(state)
        schemas = Toolbox(harness, next(branch.latest(Extensions), None), store.active_agent(state)).schemas
        view = View(branch, harness, schemas, options.target, options.window(state))
        request, total = view.request(), view.tokens()
        notes: list[Briefing | Note] = [*branch.latest(Briefing), *branch.latest(Note, branch.compaction.cut)]
        weights = {
            "system_prompt": request.messages[0].weight,
            "tools": ModelRequest([], schemas).weight,
            "instructions": sum(weigh_text(each.text) for each in notes),
            "images": sum(map(weigh_image, request.images)),
        }
        # The provider counts only whole requests, so its count is shared out in proportion to the estimates.
        parts = {name: int(weight * total / request.weight) for name, weight in weights.items()}
        return cls(
            **parts,
            conversation=total - sum(parts.values()),
            window=view.window,
            compact_at=view.window and round(view.window * harness.context.compact_at),
        )
