import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from eca.checkpoints.store import Store
from eca.core.home import Home
from eca.core.locks import Busy
from tests.support.model import DONE, bash, call

pytestmark = pytest.mark.databases


@pytest.fixture
def stored(world, database_url):
    with closing(Store(Home(world.home, database_url))) as store:
        yield store


@pytest.mark.parametrize(("fault", "withdrawn"), [("before", ["First", "Second"]), ("after", ["Second"])])
def test_only_a_message_that_is_not_in_the_log_can_be_withdrawn(world, stored, fault, withdrawn):
    inbox = stored.inbox("t")
    world.run([bash("touch a"), DONE], "--verify=true")
    inbox.add("First")
    assert world.go("approve", ECA_FAULT=f"journal.{fault}.steering:1").code == -9
    inbox.add("Second")
    with closing(Store(stored.home)) as running, running.writing("t"), pytest.raises(Busy):
        inbox.withdraw()
    assert inbox.withdraw() == withdrawn and world.go().status == "verified"
    assert [text for text in ("First", "Second") if f"\n{text}\n" not in world.model.prompt] == withdrawn


def test_each_message_is_either_withdrawn_or_delivered_during_a_run(world, stored):
    inbox, sent, withdrawn = stored.inbox("t"), [], []
    script = [call("todo_add", content=f"Item {n}") + call("todo_update", id=n, status="skipped") for n in range(1, 7)]
    with ThreadPoolExecutor() as pool:
        run = pool.submit(world.run, [*script, DONE])
        while len(world.model.requests) < len(script) and not run.done():
            sent.append(f"<{len(sent)}>")
            inbox.add(sent[-1])
            time.sleep(0.005)  # or the run would never get to write
            with suppress(Busy):
                withdrawn += inbox.withdraw() if len(sent) % 3 == 0 else []
        assert run.result().code == 0
    withdrawn += inbox.withdraw()
    delivered = [text for text in sent for _ in range(world.model.prompt.count(text))]
    assert withdrawn and delivered and sorted(withdrawn + delivered) == sorted(sent)
