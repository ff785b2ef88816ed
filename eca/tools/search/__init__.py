"""The tools that find files, text and code.

Importing this package registers them. `listing` and `grep` use a `Finder` to search the files of a `Scope`. `symbols`
and `smart` use the same `Finder` to pick the files worth parsing, then query each parsed `SourceFile` for the kinds of
code in `languages.yaml`.
"""

from eca.tools.search import grep, listing, smart, symbols

__all__ = ["grep", "listing", "smart", "symbols"]
