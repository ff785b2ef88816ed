from hypothesis import given
from hypothesis import strategies as st

from eca.config.harness import default_harness
from eca.core.branch import Branch
from eca.core.records import Briefing, Call, Note, Outcome, Reply, Request, Result, Target
from eca.core.state import Status
from eca.models.context.request import RequestBuilder, build_request
from eca.models.protocols import anthropic, chat
from eca.models.protocols.wire import WireOptions
from tests.support.messages import complaints
from tests.support.model import complaint_about

HARNESS = default_harness()
OPTIONS = WireOptions(load=None)

TURNS = st.lists(
    st.fixed_dictionaries(
        {
            "calls": st.integers(0, 3),
            "answered": st.integers(0, 3),
            "faulty": st.booleans(),
            "note_between": st.booleans(),
            "new_task": st.booleans(),
        }
    ),
    max_size=8,
)


def logs_at_each_request(turns):
    """Grow a log as the graph and a user could, and yield it whenever the model would be asked."""
    log = []

    def add(record):
        record.id = len(log) + 1
        log.append(record)

    add(Request(text="task"))
    add(Briefing(text="briefing"))
    for turn in turns:
        yield list(log)
        calls = [Call(id=f"c{len(log)}x{n}", name="read", arguments="{}") for n in range(turn["calls"])]
        add(
            Reply(
                target=Target(),
                text="words",
                calls=[] if turn["faulty"] else calls,
                fault="empty" if turn["faulty"] else None,
            )
        )
        for index in range(0 if turn["faulty"] else min(turn["answered"], len(calls))):
            if turn["note_between"]:
                add(Note(text="between"))
            add(Result(call=index, text="result"))
        if turn["new_task"]:
            add(Outcome(status=Status.ANSWERED, answer="answer"))
            add(Request(text="more"))
        else:
            add(Note(text="go on"))


@given(TURNS)
def test_every_request_is_well_formed_and_extends_the_one_before(turns):
    earlier = []
    for log in logs_at_each_request(turns):
        request = build_request(Branch(log), HARNESS, [], Target())
        body = {"model": "", **anthropic.body(request, OPTIONS)}
        assert not list(complaints(body, {"x-api-key": "", "anthropic-version": ""}))
        messages = chat.body(request, OPTIONS)["messages"]
        assert complaint_about(messages) is None
        assert messages[: len(earlier)] == earlier
        assert str(messages).count("between") == sum(getattr(each, "text", "") == "between" for each in log)
        earlier = messages


@given(TURNS)
def test_a_request_built_record_by_record_is_the_one_built_at_once(turns):
    *_, log = [[], *logs_at_each_request(turns)]
    branches, requests = [Branch(log[: end + 1]) for end in range(len(log))], RequestBuilder()
    grown = [requests.build(branch, HARNESS, [], Target()) for branch in branches]
    assert grown == [build_request(branch, HARNESS, [], Target()) for branch in branches]
