"""The library's prompt context: the task's state, what memory finds for the query, and the latest dialogue."""

from collections.abc import Iterator
from itertools import islice

from eca.core.records import Said
from eca.core.text import head_and_tail
from eca.memory.library.project_log import ProjectLog
from eca.memory.library.tasks import task_nodes, task_state
from eca.memory.memory import Memory

_PREFACE = "Memory, as data, each item after its source:"
_CUT_NOTICE_CHARS = 80  # the most that `head_and_tail` adds to mark a cut


class PromptBuilder:
    def __init__(self, memory: Memory, project_log: ProjectLog) -> None:
        self._memory = memory
        self._project_log = project_log
        self._state: tuple[object, list[str]] = (None, [])

    def messages(self, query: str, budget: int, recent: int) -> list[dict[str, str]]:
        """Return a system message with the task's state and recalled items, then up to `recent` dialogue messages."""
        head = self._project_log.head
        self._memory.catalogue.advance(head)
        dialogue = dict(self._dialogue(budget // 2, recent))
        room = budget - sum(len(each["content"]) for each in dialogue.values()) - len(_PREFACE) - 1
        state = list(_lines_that_fit(self._task_state(), room // 3))
        room -= sum(len(line) + 1 for line in state)
        facts = self._memory.facts.current()
        pack = self._memory.recall(query, head, room, facts=facts, every_fact=True, fill=True, skipping=dialogue.keys())
        lines = list(filter(None, [*state, str(pack)]))
        recalled = [{"role": "system", "content": "\n".join([_PREFACE, *lines])}] if lines else []
        return [*recalled, *reversed(dialogue.values())]

    def _dialogue(self, room: int, limit: int) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield the recent messages that fit, newest first, each with its record's id.

        Only the latest message is ever cut to fit. Its id is then negated, so that search may still return its
        passages.
        """
        spoken = (each for each in reversed(self._memory.catalogue.passages) if each.kind in ("user", "assistant"))
        records = (self._project_log.log.get(each.record) for each in spoken if each.start == 0)
        for number, said in enumerate(islice((each for each in records if isinstance(each, Said)), limit)):
            text = f"{said.speaker}: {said.text}" if said.speaker else said.text
            if len(text) > room:
                if number == 0 and room > 2 * _CUT_NOTICE_CHARS:
                    yield -said.id, {"role": said.role, "content": head_and_tail(text, room - _CUT_NOTICE_CHARS)}
                return
            room -= len(text)
            yield said.id, {"role": said.role, "content": text}

    def _task_state(self) -> list[str]:
        kinds = self._memory.catalogue.kinds
        work = sum(kinds[kind] for kind in ("tool", "file", "test", "state"))
        if work and self._state[0] != work:
            self._state = work, task_state(task_nodes(self._project_log.branch))
        return self._state[1]


def _lines_that_fit(lines: list[str], room: int) -> Iterator[str]:
    for line in lines:
        if len(line) < room:
            room -= len(line) + 1
            yield line
