"""The tree-sitter grammar of bash: its node types, and parsing with limits on the cost."""

from collections.abc import Iterator, Sequence
from itertools import count, dropwhile

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from eca.permissions.shell.syntax import TooComplex

MAX_BYTES = 100_000
# Recovering from a syntax error can take quadratic memory (in a long pipeline) or time (by rereading the text).
MAX_PIPES = 2_000
MAX_READS = 50_000

_BASH = Language(tree_sitter_bash.language())
PROVABLE_BLOCKS = {"subshell", "compound_statement", "if_statement"}
BLOCKS = PROVABLE_BLOCKS | {"function_definition"}
BLOCKS |= {f"{kind}_statement" for kind in ("for", "c_style_for", "while", "case")}
KEYWORDS = {"(", ")", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", ";;", "esac"}
SUBSTITUTIONS = {"command_substitution", "process_substitution"}
EXPANSIONS = SUBSTITUTIONS | {"simple_expansion", "expansion", "arithmetic_expansion"}
_TREATED_AS_LEAVES = BLOCKS | EXPANSIONS | {"string", "number", "heredoc_body"}


def tree(source: bytes) -> Node:
    if len(source) > MAX_BYTES or source.count(b"|") > MAX_PIPES:
        raise TooComplex(f"has more than {MAX_BYTES:,} bytes or {MAX_PIPES:,} `|` characters")
    reads = count()
    root = Parser(_BASH).parse(lambda at, _: source[at : at + 1024] if next(reads) < MAX_READS else b"").root_node
    if next(reads) > MAX_READS:
        raise TooComplex("takes too long to parse")
    return root


def leaves(nodes: Sequence[Node]) -> Iterator[Node]:
    """The leaves below these nodes, in order. It does not recurse, as a list of 1,000 commands is 1,000 nodes deep."""
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if node.type == "case_item":  # its patterns are not commands
            stack += reversed(list(dropwhile(lambda child: child.type != ")", node.children)))
        elif node.child_count and node.type not in _TREATED_AS_LEAVES:
            stack += reversed(node.children)
        else:
            yield node


def is_in_block(keyword: Node) -> bool:
    """Whether a keyword belongs to a block. The grammar also finds keywords where bash does not, as in `[ ( a ) ]`."""
    parent = keyword.parent
    return parent is not None and parent.type in {*BLOCKS, "elif_clause", "else_clause"}
