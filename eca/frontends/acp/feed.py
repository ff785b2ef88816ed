"""Turns the engine's events into the protocol's updates."""

from acp import schema

from eca.core import events
from eca.core.children import SUCCEEDED
from eca.core.state import Status
from eca.core.text import duration, valid_unicode
from eca.engine.views.recorded import changed_texts, latest_results
from eca.frontends.acp import markdown
from eca.frontends.acp.calls import Calls, kind_of
from eca.frontends.acp.conversation import Conversation
from eca.frontends.acp.editor import Editor
from eca.frontends.acp.plans import stage_plan, task_plan

_NODES_THAT_CHANGE_THE_PLAN = ("recall", "record", "confirm_phase", "finish")
_UNFINISHED = (Status.RUNNING, Status.QUEUED, Status.WAITING)


class Feed:
    def __init__(self, conversation: Conversation, editor: Editor) -> None:
        self._conversation, self._editor = conversation, editor
        self.calls = Calls(editor, conversation.workspace)
        self._own_message = ""  # the editor shows this already, as the user's prompt
        self._model_text = ""  # since the latest call
        self._is_in_paragraph = self._has_reply_ended = False
        self._check = self._proof_run = self._stage_command = ""  # the ids of their calls
        self._stage_thread: str | None = None
        self._plan: list[schema.PlanEntry] = []
        self._warned: set[str] = set()

    def show(self, event: events.Event) -> None:
        """Of the child threads' own events, only those of a workflow's present stage are shown."""
        if isinstance(event, events.ThreadEvent) and event.thread not in (None, self._stage_thread):
            return
        if not isinstance(event, events.Delta):
            self.calls.end(self._proof_run, ok=True)  # no event ends it, and the outcome says what it showed
        match event:
            case events.Delta(type="output"):
                self.calls.add_output(event.text)
            case events.Delta(type="reasoning"):
                self._editor.send(schema.AgentThoughtChunk(content=_text(event.text)))
            case events.Delta():
                before = "\n\n" if self._is_in_paragraph and self._has_reply_ended else ""
                self._editor.send(schema.AgentMessageChunk(content=_text(before + event.text)))
                self._model_text += event.text
                self._is_in_paragraph, self._has_reply_ended = True, False
            case events.Steered():
                if event.text != self._own_message:
                    self._editor.send(schema.UserMessageChunk(content=_text(event.text)))
                    self._is_in_paragraph = False
                self._own_message = self._model_text = ""
            case events.CallStarted():
                self._model_text = ""
                self.calls.start_call(event)
            case events.CallEnded() if self.calls.is_open(event.id):
                files = changed_texts(event.ref, self._conversation.engine.store)
                text = "" if files and event.ok and kind_of(event.tool) == "edit" else event.text
                self.calls.end(event.id, ok=event.ok, text=text, files=files)
            case events.CheckStarted():
                self._check = self.calls.start(f"{'tests' if event.wider else 'check'} {event.command}", "execute")
            case events.CheckEnded():
                self.calls.end(self._check, ok=event.ok or event.as_expected, text=event.text)
            case events.Proving():
                self._proof_run = self.calls.start(f"prove {event.command}, {event.side}", "execute")
            case events.ChildProgress() if event.relation != "stage":
                self.calls.start(f"{event.relation} {event.child} {event.subject}", "other", event.child)
                if event.status not in _UNFINISHED:
                    self.calls.end(event.child, ok=event.status in SUCCEEDED, text=event.status)
            case events.StageProgress():
                self._show_stage(event)
            case events.Retrying():
                self._model_text = ""
                wait = f" in {duration(event.seconds)}" if event.seconds else ""
                self.say(f"{event.message}. Retry {event.attempt} of {event.attempts}{wait}.")
            case events.Notice(type="warning"):
                self.warn(event.text)
            case events.Notice():
                self.say(event.text)
            case events.StepSaved():
                self._show_step(event)
            case events.Stopped() if event.status not in (*_UNFINISHED, Status.INTERRUPTED, Status.ERROR):
                self._show_outcome(event)

    def start_turn(self, message: str) -> None:
        self._own_message, self._model_text, self._is_in_paragraph = message, "", False

    def end_reply(self) -> None:
        """The model's next text starts a new paragraph."""
        self._has_reply_ended = True

    def say(self, text: str) -> None:
        """Show a paragraph of eca's own."""
        before = "\n\n" if self._is_in_paragraph else ""
        self._is_in_paragraph = False
        self._editor.send(schema.AgentMessageChunk(content=_text(f"{before}{text}\n\n")))

    def warn(self, text: str) -> None:
        """Show a warning once, although each run repeats it."""
        if text not in self._warned:
            self._warned.add(text)
            self.say(f"Warning: {text}")

    def show_plan(self) -> None:
        if (head := self._conversation.head) and not head.is_workflow:
            self._set_plan(task_plan(head.state))

    def _show_step(self, event: events.StepSaved) -> None:
        store = self._conversation.engine.store
        self.end_reply()
        if event.node == "finish":
            for result in latest_results(store.steps.head(event.thread or self._conversation.thread), store):
                self.show(result)
        if event.node in _NODES_THAT_CHANGE_THE_PLAN:
            self.show_plan()

    def _set_plan(self, entries: list[schema.PlanEntry]) -> None:
        if entries != self._plan:
            self._plan = entries
            self._editor.send(schema.AgentPlanUpdate(entries=entries))

    def _show_stage(self, event: events.StageProgress) -> None:
        self._stage_thread, self._model_text = event.child, ""
        self._set_plan(stage_plan(event))
        if event.status != "running":
            self.calls.end(self._stage_command, ok=event.status == "passed")
            self.say(f"Stage {event.stage} {event.status}. {event.reason}".strip())
        elif event.kind == "run":
            self._stage_command = self.calls.start(f"stage {event.subject}", "execute")

    def _show_outcome(self, result: events.Stopped) -> None:
        self.calls.end_all()
        if result.answer and result.answer.strip() not in self._model_text:
            self.say(result.answer)
        if text := markdown.outcome(result):
            self.say(text)
        self._model_text = ""


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=valid_unicode(text))
