"""The tools that find files, text and code. Importing this package registers them.

`listing` and `grep` ask a `Finder` about the files of a `Scope`. `symbols` and `smart` use the same `Finder` to pick
the files worth parsing, and ask each parsed `Source` for the kinds of code in `languages.yaml`.
"""

from eca.tools.search import grep, listing, smart, symbols

__all__ = ["grep", "listing", "smart", "symbols"]
