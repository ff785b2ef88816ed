import asyncio

import pytest

from eca.memory import CodingMemory


class Awaited:
    """A `CodingMemory` whose methods need no `await`."""

    def __init__(self, *arguments, **options):
        self._memory = CodingMemory(*arguments, **options)

    def __getattr__(self, name):
        return lambda *arguments, **options: asyncio.run(getattr(self._memory, name)(*arguments, **options))

    def context(self, query, budget=7200):
        return "\n".join(each["content"] for each in self.build_prompt_context(query, budget, recent_dialogue_limit=0))

    def best(self, query):
        return self.search(query)[0].text

    def ran(self, command, output="", code=0):
        return self.record_tool_result("bash", {"cmd": command}, output, code)


@pytest.fixture
def open_memory(tmp_path):
    opened = []

    def open_one(root=tmp_path, *more, **options):
        opened.append(Awaited(root, *more, **options))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()
