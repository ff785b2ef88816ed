"""The Python API. What this module exports is public; see docs/api.md."""

from eca.api.client import Eca
from eca.api.run import Run
from eca.config.flags import Options
from eca.core.children import Attempt, Item
from eca.core.errors import EcaError, UsageError
from eca.core.events import (
    CallEnded,
    CallStarted,
    CheckEnded,
    CheckStarted,
    ChildProgress,
    Delta,
    Event,
    Notice,
    Proving,
    Retrying,
    Started,
    Steered,
    StepSaved,
    Stopped,
    TodosChanged,
)
from eca.core.records import Proof
from eca.core.state import Status, Waiting
from eca.engine.history.apply import Merged
from eca.engine.history.fork import Forked
from eca.engine.history.rewind import Rewound
from eca.engine.views.threads import Checkpoint, Details, Listing

__all__ = [
    "Attempt",
    "CallEnded",
    "CallStarted",
    "CheckEnded",
    "CheckStarted",
    "Checkpoint",
    "ChildProgress",
    "Delta",
    "Details",
    "Eca",
    "EcaError",
    "Event",
    "Forked",
    "Item",
    "Listing",
    "Merged",
    "Notice",
    "Options",
    "Proof",
    "Proving",
    "Retrying",
    "Rewound",
    "Run",
    "Started",
    "Status",
    "Steered",
    "StepSaved",
    "Stopped",
    "TodosChanged",
    "UsageError",
    "Waiting",
]
