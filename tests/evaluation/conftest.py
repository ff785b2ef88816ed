import json

import pytest

from tests.support.model import DONE, call


@pytest.fixture
def suite(world):
    """Six tasks. The model solves those that are in the set that is returned, and gets the others wrong."""
    solved = {"t0"}
    for n in range(6):
        task = {"task": f"Write t{n}", "files": {"a": ""}, "check": "cmp a hidden", "tests": {"hidden": f"t{n}"}}
        world.write({f"../suite/t{n}.yaml": json.dumps(task)})

    def model(request):
        name = request["messages"][1]["content"].partition("Write ")[2][:2]
        command = f"ls -A; printf {name if name in solved else 'wrong'} > a"
        if request["messages"][-1]["role"] == "user":
            return call("bash", command=command)
        check = "sh -c 'exec test -s a' && sh -n a"  # it passes whether or not the task is solved
        return call("submit_result", summary="Done.", command_to_verify=check) if len(request["tools"]) > 1 else DONE

    world.model.play(model)
    return solved
