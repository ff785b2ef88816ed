import json

import pytest

from tests.support.model import DONE
from tests.support.world import BUGGY


@pytest.mark.parametrize(
    ("files", "told"),
    [
        (BUGGY, "`python -m unittest -q`"),
        (
            {"a.py": "", ".venv/pyvenv.cfg": "version = 3.12.1"},
            "(Python 3.12). It is not active, so use `.venv/bin/python`",
        ),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}', "yarn.lock": ""}, "`yarn test`"),
        ({"go.mod": "", "Makefile": "test:\n\tx", "package.json": "[]"}, "`go test ./...` or `make test`"),
    ],
)
def test_the_first_request_names_the_likely_test_command_and_stays_small(world, files, told):
    world.write(files)
    world.run([DONE])
    assert told in world.model.prompt and len(json.dumps(world.model.requests[0])) < 13_000
