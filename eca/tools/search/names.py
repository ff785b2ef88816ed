"""Names as models write them: `total`, `Cart.total`, `shop::Cart::total()` and `def total`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eca.core.text import one_line, valid_unicode
from eca.tools.search.source import Item, SourceFile

_SEPARATOR = re.compile(r"\.|::|->|(?<=\w)#")
_KEYWORDS = re.compile(r"^(?:(?:async|def|class|function|func|fn|struct|interface|type|const|new) |@)+")
_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator)!?(\(.*)?$")


class Name(NamedTuple):
    """A name split into its qualifiers and its last part: `Cart.total` is `["Cart"]` and `total`."""

    qualifiers: Sequence[str]
    last: str

    @classmethod
    def parse(cls, text: str) -> "Name":
        bare = _ARGUMENTS.sub("", _KEYWORDS.sub("", one_line(valid_unicode(text), 500)))
        *qualifiers, last = _SEPARATOR.split(bare)
        return cls([each for each in qualifiers if each not in ("", "crate")], last)

    def may_be_in(self, source: SourceFile) -> bool:
        """Whether every qualifier occurs in the file's path or text. This is a quick check that needs no parsing."""
        return all(each in source.file or each.encode() in source.data for each in self.qualifiers)

    def qualifies(self, source: SourceFile, item: Item) -> bool:
        """Whether the qualifiers occur in order among an item's folders, module, owners and own qualifiers."""
        if not self.qualifiers:
            return True
        outer = [] if item.kind == "call" else [*Path(source.file).with_suffix("").parts, *source.owners(item)]
        remaining = iter([*outer, *source.qualifiers(item)])
        return all(each in remaining for each in self.qualifiers)
