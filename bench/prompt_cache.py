"""A simulation of Anthropic's prompt cache, by the rules in its documentation. Nothing expires in it."""

import json
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import accumulate
from typing import Any, NamedTuple

LOOKBACK_BLOCKS = 20


class CacheUse(NamedTuple):
    read: int
    written: int
    plain: int


def blocks_of(body: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A Messages request's blocks, in the order in which they make up the cached prefix."""
    yield from (*body.get("tools", ()), *body.get("system", ()))
    yield from ({"role": each["role"], **block} for each in body["messages"] for block in each["content"])


def text_of(block: dict[str, Any]) -> str:
    return json.dumps({name: value for name, value in block.items() if name != "cache_control"}, ensure_ascii=False)


class PromptCache:
    """A prefix is written at each breakpoint. A read is the longest written prefix at or just before one."""

    def __init__(self, count: Callable[[str], int], min_tokens: int = 1024) -> None:
        self._count, self._min_tokens = count, min_tokens
        self._written: set[bytes] = set()

    def use(self, body: dict[str, Any]) -> CacheUse:
        blocks = list(blocks_of(body))
        texts = list(map(text_of, blocks))
        start = json.dumps([body.get(name) for name in ("model", "thinking", "output_config")]).encode()
        prefixes = list(accumulate(texts, lambda before, text: sha256(before + text.encode()).digest(), initial=start))
        tokens = list(accumulate(map(self._count, texts), initial=0))
        ends = [n for n, block in enumerate(blocks, 1) if "cache_control" in block and tokens[n] >= self._min_tokens]
        searched = {n for end in ends for n in range(max(1, end - LOOKBACK_BLOCKS + 1), end + 1)}
        read = max((tokens[n] for n in searched if prefixes[n] in self._written), default=0)
        self._written.update(prefixes[end] for end in ends)
        cached = max((tokens[end] for end in ends), default=0)
        return CacheUse(read, cached - read, tokens[-1] - cached)
