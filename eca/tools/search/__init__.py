"""The tools that find files, text and code. Importing this package registers them."""

from eca.tools.search import grep, listing

__all__ = ["grep", "listing"]
