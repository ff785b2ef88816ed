"""How a thread is shown to one model, and how much of that model's window it fills."""

from dataclasses import dataclass, field

from eca.config.harness import Harness, ToolsGene
from eca.core.branch import Branch
from eca.core.records import Compaction, Record, Reply, Request, Target
from eca.models.context.request import ModelRequest, Requests, Schemas

_CHARS_A_TOKEN = 3


@dataclass(frozen=True)
class View:
    branch: Branch
    harness: Harness
    tools: Schemas
    target: Target
    window: int | None  # None until it is set or an overflow shows it
    requests: Requests = field(default_factory=Requests)

    @property
    def limits(self) -> ToolsGene:
        """The harness's, lowered where one result would crowd a small window."""
        limits = self.harness.tools
        if self.window is None:
            return limits
        most = int(self.window * self.harness.context.result_share * _CHARS_A_TOKEN)
        return limits.model_copy(
            update={name: min(getattr(limits, name), most) for name in ("output_chars", "read_chars")}
        )

    def request(self, compaction: Compaction | None = None) -> ModelRequest:
        return self.requests.build(self.branch, self.harness, self.tools, self.target, compaction)

    def tokens(self, compaction: Compaction | None = None) -> int:
        """The provider's count for the last request, plus a guess for what has been added since."""
        weight, last = self.request(compaction).weight, self._measured()
        if last is None:
            return weight
        if compaction is None and self.branch.compaction.id < last.id and weight >= last.weight:
            return last.counted + self.scaled(weight - last.weight)
        return self.scaled(weight)

    def scaled(self, weight: float) -> int:
        """A guess, raised where this model has been counting more than was guessed. It is never lowered."""
        last = self._measured()
        return round(weight * max(1, last.counted / last.weight if last else 1))

    def is_crowded(self) -> bool:
        if self.window is None:
            return False
        latest = next(each for each in self.branch.latest(Record) if isinstance(each, Compaction | Reply | Request))
        # Straight after a compaction the request is as small as it will get.
        return not isinstance(latest, Compaction) and self.tokens() > self.window * self.harness.context.compact_at

    def _measured(self) -> Reply | None:
        last = next(self.branch.latest(Reply), None)
        return last if last and last.counted and last.target == self.target else None
