"""Dividing the text of a test file into its tests, in Python, JavaScript, TypeScript, Go and Rust."""

import re
from collections import Counter, defaultdict

from eca.proof.changed_tests import meaningful_lines

SHARED = ""  # the title of the lines that belong to no test: helpers, fixtures and tables
_STARTS_A_TEST = re.compile(
    r"""(?:async )?def (test\w*)|func (?:\(.*?\) )?((?:Test|Example|Fuzz)\w*)|(?:pub )?(?:async )?fn (\w+)\(\)"""
    r"""|(?:await )?(?:t\.)?(?:it|test)(?:\.\w+)*\( ?(['"`])((?:\\.|(?!\4).)*)\4"""
)
_STARTS_A_SUITE = re.compile(r"""class (\w+)|(?:describe|suite)(?:\.\w+)*\( ?(['"`])(.*?)\2""")
_IMPORTS = [
    re.compile(rf"^[ \t]*{pattern}", re.MULTILINE)
    for pattern in (
        r"from (?P<source>\S+) import (?P<names>\([^)]*\)|[^#\n]*)",
        r"import (?P<source>[\w.]+) as (?P<names>\w+)",
        r"""import (?P<names>(?:\w+, )?(?:type )?\{[^}]*\}|[\w* ]+) from ['"](?P<source>[^'"]*)""",
        r"""(?:const|let|var) (?P<names>\{[^}]*\}|\w+) = require\(['"](?P<source>[^'"]*)""",
    )
]


class TestSource:
    """A test starts at its decorators, and ends where the indentation comes back."""

    def __init__(self, text: str) -> None:
        found = (each for pattern in _IMPORTS for each in pattern.finditer(text))
        self.imports = {(name, each["source"]) for each in found for name in re.findall(r"\w+", each["names"])}
        self.imports -= {each for each in self.imports if each[0] in ("as", "type")}
        self.suites: set[tuple[str, str]] = set()  # each test's title, after the class or `describe` last seen above it
        tests: dict[str, Counter[str]] = defaultdict(Counter)
        title, suite, depth, decorators = SHARED, "", 0, Counter[str]()
        for indent, line in meaningful_lines(text):
            is_outside = indent <= depth and not line.startswith((")", "]", "}"))
            if title and is_outside:
                title = SHARED
            if not title and (start := _STARTS_A_SUITE.match(line)):
                suite = start[1] or start[3]
            if not title and (start := _STARTS_A_TEST.match(line)):
                title, depth = re.sub(r"\\(.)", r"\1", start[1] or start[2] or start[3] or start[5]), indent
                self.suites.add((suite, title))
                tests[title] += decorators
                decorators = Counter()
            if not title and line.startswith(("@", "#[")):
                depth = indent
            if not title and (line.startswith(("@", "#[")) or (decorators and not is_outside)):
                decorators[line] += 1
            else:
                # Indenting a test's line, as under `try` or `if`, changes it.
                tests[title] += decorators + Counter([" " * (indent - depth) + line if title else line])
                decorators = Counter()
        self.tests = dict(tests)  # the lines of each test, by its title

    def lines(self, title: str) -> Counter[str]:
        return self.tests.get(title, Counter())
