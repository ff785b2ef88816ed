"""The tree-sitter grammar of bash: its kinds of node, and a parse whose cost is bounded."""

from collections.abc import Iterator, Sequence
from itertools import count, dropwhile

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from eca.permissions.shell.syntax import TooComplex

MAX_BYTES = 100_000
# Recovery from a syntax error can be quadratic: in memory for a long pipeline, and in time by reading text again.
MAX_PIPES = 2_000
MAX_READS = 50_000

_BASH = Language(tree_sitter_bash.language())
PROVABLE_BLOCKS = {"subshell", "compound_statement", "if_statement"}
BLOCKS = PROVABLE_BLOCKS | {"function_definition"}
BLOCKS |= {f"{kind}_statement" for kind in ("for", "c_style_for", "while", "case")}
KEYWORDS = {"(", ")", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", ";;", "esac"}
SUBSTITUTIONS = {"command_substitution", "process_substitution"}
EXPANSIONS = SUBSTITUTIONS | {"simple_expansion", "expansion", "arithmetic_expansion"}
_WHOLE = BLOCKS | EXPANSIONS | {"string", "number", "heredoc_body"}


def tree(source: bytes) -> Node:
    if len(source) > MAX_BYTES or source.count(b"|") > MAX_PIPES:
        raise TooComplex(f"has more than {MAX_BYTES:,} bytes or {MAX_PIPES:,} `|` characters")
    reads = count()
    root = Parser(_BASH).parse(lambda at, _: source[at : at + 1024] if next(reads) < MAX_READS else b"").root_node
    if next(reads) > MAX_READS:
        raise TooComplex("takes too long to parse")
    return root


def leaves(nodes: Sequence[Node]) -> Iterator[Node]:
    """In order, and without recursion: a list of a thousand commands is a thousand nodes deep."""
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if node.type == "case_item":  # its patterns are not commands
            stack += reversed(list(dropwhile(lambda child: child.type != ")", node.children)))
        elif node.child_count and node.type not in _WHOLE:
            stack += reversed(node.children)
        else:
            yield node


def is_in_block(keyword: Node) -> bool:
    """The grammar also finds keywords in places such as `[ ( a ) ]`, where bash does not."""
    parent = keyword.parent
    return parent is not None and parent.type in {*BLOCKS, "elif_clause", "else_clause"}
