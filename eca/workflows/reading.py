"""Reading a workflow file. Each error names the file, the line and the remedy."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from eca.config.documents import normalise_spaces, read_text
from eca.core.errors import UsageError, suggest
from eca.core.text import valid_unicode
from eca.workflows.definition import Stage, Workflow
from eca.workflows.validation import Place, Problem, problems_in

_MAX_SHOWN = 10
_MAX_DEPTH = 4  # stages, a stage, `writes`, a pattern
_MAX_VALUES = 20_000  # an alias can repeat a part of the file many times
_SENTENCES = ("task", "approve", "review", "description")
_QUOTE_IT = "Put the value in quotes, or on its own lines below a `|`."


def read_workflow(path: Path) -> Workflow:
    document = _Document(path)
    try:
        workflow = Workflow.model_validate(document.values)
    except ValidationError as error:
        raise document.error(map(_as_problem, error.errors())) from None
    if problems := problems_in(workflow):
        raise document.error(problems)
    return workflow


class _Document:
    """A YAML file whose scalars are all text, so that `verify: false` is a command, and `1.10` keeps its zero."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path)
        self._lines: dict[Place, int] = {}
        root = self._parse()
        self.values = self._convert(root, ()) if root else {}

    def error(self, problems: Iterable[Problem]) -> UsageError:
        found = sorted((self._line_of(each), each.text) for each in problems)
        return UsageError("\n".join(f"{self._path}, line {line}: {text}" for line, text in found[:_MAX_SHOWN]))

    def _line_of(self, problem: Problem) -> int:
        place = problem.place
        first = next((self._lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self._lines), 0)
        below = enumerate(self._text.split("\n")[first:], first + 1)
        return next((number for number, line in below if problem.word in line), first + 1)

    def _parse(self) -> yaml.Node | None:
        # Spaces are only normalised in a file that needs it, since that could change the text of a command.
        if "\xa0" not in self._text:
            with suppress(yaml.YAMLError, RecursionError):
                return _compose(self._text)
        has_tabs = re.search(r"^ *\t", self._text, re.MULTILINE)
        self._text = normalise_spaces(self._text)
        try:
            return _compose(self._text)
        except yaml.MarkedYAMLError as error:
            is_unclosed = error.context_mark and re.search("quoted|flow|simple key", error.context or "")
            mark = error.context_mark if is_unclosed else error.problem_mark
            line = mark.line if mark else 0
            cause = "it is indented with tabs" if has_tabs else error.problem
        except yaml.reader.ReaderError as error:
            line, cause = self._text.count("\n", 0, error.position), "it has a control character"
        except RecursionError:
            line, cause = 0, "it is nested too deeply"
        raise UsageError(
            f"{self._path}, line {line + 1}: This is not valid YAML: {cause}. Check the indentation, and put a value "
            "in quotes if it holds `: ` or begins with a symbol."
        )

    def _convert(self, node: yaml.Node, place: Place) -> object:
        self._lines.setdefault(place, node.start_mark.line)
        if len(self._lines) > _MAX_VALUES:
            raise self.error([Problem(place, f"The file has over {_MAX_VALUES:,} values. Shorten it.")])
        source = self._text[node.start_mark.index : node.end_mark.index]
        if source.startswith(("!", "{{")) or len(place) > _MAX_DEPTH:
            raise self.error([Problem(place, f"YAML does not read this value as text. {_QUOTE_IT}")])
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(each, (*place, position)) for position, each in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        return self._scalar(node, place)

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, object]:
        values: dict[str, object] = {}
        for key_node, value_node in node.value:
            key = str(key_node.value) if isinstance(key_node, yaml.ScalarNode) else "?"
            key = key if place == ("inputs",) else re.sub("[ -]", "_", key.lower())
            self._lines[*place, key] = key_node.start_mark.line
            if key in values:
                remedy = "Remove one, or begin a new stage with `- id:`."
                raise self.error([Problem((*place, key), f"`{key}` is given twice. {remedy}")])
            values[key] = self._convert(value_node, (*place, key))
            if values[key] is None and len(place) > 1:  # an empty `writes` or `verify` must not lift its limit
                raise self.error([Problem((*place, key), f"`{key}` has no value. Give it one, or remove it.")])
        return {key: value for key, value in values.items() if place or value is not None}

    def _scalar(self, node: yaml.ScalarNode, place: Place) -> str | None:
        text = str(node.value)
        if not node.style and text.lower() in ("", "~", "null"):
            return None
        is_prose = place and (place[-1] in _SENTENCES or place[0] == "inputs")
        if not node.style and is_prose and re.match(r" +#\w", self._text[node.end_mark.index :]):
            raise self.error([Problem(place, f"YAML would drop the rest of this line, from the `#` on. {_QUOTE_IT}")])
        if "\0" in text:
            raise self.error([Problem(place, "This value holds a NUL character. Remove it.")])
        # JSON writes an emoji as two escapes, which PyYAML does not join.
        return valid_unicode(text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass"))


def _compose(text: str) -> yaml.Node | None:
    node: yaml.Node | None = yaml.compose(text, Loader=yaml.BaseLoader)
    return node


def _as_problem(error: ErrorDetails) -> Problem:
    place = tuple(each for each in error["loc"] if each != "[key]")
    key = next((each for each in reversed(place) if isinstance(each, str)), "")
    match error["type"]:
        case "extra_forbidden":
            known = Stage.model_fields if len(place) > 1 else Workflow.model_fields
            text = f"`{key}` is not a known key.{suggest(key, known) or ' Use one of: ' + ', '.join(known) + '.'}"
        case "missing":
            text = f"`{key}` is missing. Add it; `eca workflow show fix-bug` prints an example."
        case "string_type":
            text = f"`{key}` must be text. {_QUOTE_IT}"
        case "string_pattern_mismatch" if str(error["input"]).strip():
            text = f"`{error['input']}` cannot be a name. Use up to 40 ASCII letters, digits, dashes and underscores."
        case "string_pattern_mismatch":
            text = f"`{key}` is empty. Give it some text."
        case "model_type":
            text = f"This must be keys with values, such as `{'- id: build' if place else 'stages:'}`."
        case "dict_type":
            text = "`inputs` must be names with their defaults, such as `inputs: {area: src, issue: null}`."
        case "list_type" if key == "stages":
            text = "`stages` must be a list. Begin each stage with `- id: NAME`."
        case _:
            text = f"Correct `{key}`: {error['msg'].removeprefix('Value error, ').replace(' after validation', '')}."
    return Problem(place, text)
