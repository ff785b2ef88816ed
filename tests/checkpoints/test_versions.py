import copy

import pytest

from eca.checkpoints.versions import GRAPH_VERSION, shortened, upgraded
from eca.core.state import State

LEAST = {"version": 1, "head": 1, "options": "o", "harness": "h", "task": {"request": 1}}
PARTS = {
    "call": {"index": 0, "ruling": "run"},
    "waiting": {"kind": "tool", "prompt": "?"},
    "claim": {"summary": "Done"},
    "ending": {"status": "failed"},
    "withdrawn": True,
}


@pytest.mark.parametrize(
    "stored", [LEAST, LEAST | {"task": LEAST["task"] | PARTS, "todos": [{"id": 1, "content": "a"}]}]
)
def test_an_upgraded_state_needs_none_of_the_present_defaults(stored):
    """This fails when the state gains a field, until an upgrade gives older states a value for it."""
    before, values = copy.deepcopy(stored), upgraded(stored)
    assert State.model_validate(values).model_dump(mode="json") == values
    assert values["version"] == GRAPH_VERSION and stored == before
    assert upgraded(shortened(values)) == values and len(str(shortened(values))) < len(str(values)) / 1.5
