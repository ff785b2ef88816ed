"""How a thread is shown to one model, and how much of that model's window it fills."""

from dataclasses import dataclass, field

from eca.config.harness import Harness, ToolsGene
from eca.core.branch import Branch
from eca.core.images import MAX_IMAGES
from eca.core.records import Compaction, Record, Reply, Request, Target
from eca.models.context.request import RequestBuilder
from eca.models.messages import ModelRequest, Schemas

_CHARS_PER_TOKEN = 3


@dataclass(frozen=True)
class View:
    """A thread as one model sees it: builds the request, and measures it against the context window."""

    branch: Branch
    harness: Harness
    tools: Schemas
    target: Target
    window: int | None  # in tokens; None until the user sets it or an overflow error reveals it
    requests: RequestBuilder = field(default_factory=RequestBuilder)

    @property
    def limits(self) -> ToolsGene:
        """The harness's tool limits, lowered if one result would take too much of a small window."""
        limits = self.harness.tools
        if self.window is None:
            return limits
        max_chars = int(self.window * self.harness.context.result_share * _CHARS_PER_TOKEN)
        return limits.model_copy(
            update={name: min(getattr(limits, name), max_chars) for name in ("output_chars", "read_chars")}
        )

    def request(self, compaction: Compaction | None = None) -> ModelRequest:
        return self.requests.build(self.branch, self.harness, self.tools, self.target, compaction)

    def tokens(self, compaction: Compaction | None = None) -> int:
        """Estimate the request's tokens: the provider's count for the last request, plus an estimate for the rest."""
        weight, last = self.request(compaction).weight, self._last_counted_reply()
        if last is None:
            return weight
        if compaction is None and self.branch.compaction.id < last.id and weight >= last.weight:
            return last.counted + self.scaled(weight - last.weight)
        return self.scaled(weight)

    def scaled(self, weight: float) -> int:
        """Scale an estimate up if the provider counted more than was estimated for the last request. Never down."""
        last = self._last_counted_reply()
        return round(weight * max(1, last.counted / last.weight if last else 1))

    def needs_compaction(self) -> bool:
        """Whether the request has too many images, or fills enough of the window to need compaction."""
        if self.has_too_many_images():
            return True
        if self.window is None:
            return False
        latest = next(each for each in self.branch.latest(Record) if isinstance(each, Compaction | Reply | Request))
        # Straight after a compaction the request is as small as it will get.
        return not isinstance(latest, Compaction) and self.tokens() > self.window * self.harness.context.compact_at

    def has_too_many_images(self) -> bool:
        return len(list(self.request().images)) > MAX_IMAGES

    def _last_counted_reply(self) -> Reply | None:
        last = next(self.branch.latest(Reply), None)
        return last if last and last.counted and last.target == self.target else None
