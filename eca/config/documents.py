"""Reading hand-written files: Markdown with YAML front matter. File names may be in any letter case."""

import json
import re
from pathlib import Path
from textwrap import dedent
from typing import Any

import yaml

from eca.core.errors import UsageError
from eca.core.text import decode

MAX_BYTES = 500_000
_COMMENTS = re.compile(r"(?:\s|\ufeff|<!--.*?-->|#[^\n]*)*+", re.DOTALL)
_FRONT_MATTER = re.compile(r"---+[ \t]*(?:#[^\n]*)?\n(.*?)^(?:---+|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_FIRST_FIELD = re.compile(r"^[ \t]*---+[ \t]*\n(?:\s|#.*)*+[a-z][\w-]*:\s", re.MULTILINE)
_BEFORE_VALUE = re.compile(r"^\t*[ \xa0]*(?:-[ \t\xa0]+)?(?:\w[\w \xa0-]*:[ \t\xa0]+)?", re.MULTILINE)
# A field's name, and all that follows it up to the next field.
_FIELD = re.compile(r"^(\w[\w -]*):(?!\S)(.*(?:\n(?:[ \t-].*)?)*)", re.MULTILINE)
_GLOB_ITEM = re.compile(r"^( *- +)(\*\S*) *$", re.MULTILINE)  # YAML would take `- *.py` for an alias
_NOT_YAML = re.compile(r"""(?!["'\[{|>]).*(: |:$)|[@`*%!&]|#[0-9a-fA-F]{6}$""")
# These fields hold sentences, in which `#12` is text. In any other field, as in `tools: read #bash`, it is a comment.
_TEXT_FIELDS = re.compile(
    "description|argument_hint|when_to_use|role|instructions|notes|capabilities|constraints|scenarios"
    "|rules|behaviou?r(_rules)?|(dialog(ue)?_)?style"
)
_HASH_PLACEHOLDER = "\ufdd0"  # replaces such a `#` while YAML is parsed; Unicode reserves it for internal use


def find_entry(folder: Path, name: str) -> Path | None:
    """Find the folder's entry with this name, preferring an exact match to one in another letter case."""
    return next((each for each in (folder / name, *entries(folder)) if _exists_with_name(each, name)), None)


def entries(folder: Path) -> list[Path]:
    """The sorted contents of a folder, or an empty list if it does not exist."""
    return sorted(folder.iterdir()) if folder.is_dir() else []


def markdown_files(folder: Path) -> list[Path]:
    """The Markdown files in a folder and below it. A link to another kind of file, such as a key, is left out."""
    found = (each for each in folder.rglob("[!.]*") if each.suffix.lower() == each.resolve().suffix.lower() == ".md")
    return sorted(filter(Path.is_file, found))


def read_text(path: Path) -> str:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is not a file of at most {MAX_BYTES:,} bytes. Shorten it, or use another.")
        return decode(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def read_document(path: Path) -> tuple[dict[str, Any], str]:
    """Return a document's front matter fields and its body.

    Field names are converted to snake_case, empty fields are dropped, and every scalar stays a string.
    """
    front, body = _split(read_text(path), path)
    try:
        fields = yaml.load(_FIELD.sub(_as_yaml, dedent(normalise_spaces(front))), Loader=_Loader) or {}
    except yaml.YAMLError as error:
        message = f"The front matter of {path} is not valid YAML: {error}"
        raise UsageError(message.replace(_HASH_PLACEHOLDER, "#")) from None
    if not isinstance(fields, dict):
        raise UsageError(f"The front matter of {path} must be lines such as `name: reviewer`.")
    return {_snake_case(key): value for key, value in fields.items() if value != ""}, body.strip()


def normalise_spaces(text: str) -> str:
    """Fix YAML that is indented with tabs, or that has no-break spaces (copied from a web page) before its values."""
    return _BEFORE_VALUE.sub(lambda start: start[0].replace("\xa0", " ").expandtabs(4), text)


def _split(text: str, path: Path) -> tuple[str, str]:
    """Split a document into front matter and body. Comments may come first. Other text before it is an error."""
    rest = _COMMENTS.sub("", text, count=1)
    # Below a `# Title`, a `---` line may be just a horizontal rule.
    if rest.startswith("---") and (text.lstrip().startswith(("---", "<!--")) or _FIRST_FIELD.match(rest)):
        if parts := _FRONT_MATTER.match(rest):
            return parts[1], parts[2]
        raise UsageError(f"The front matter of {path} does not end. Put a `---` line after it.")
    if misplaced := _FIRST_FIELD.search(text):
        line = text.count("\n", 0, misplaced.start()) + 1
        raise UsageError(f"The front matter of {path} begins at line {line}. Move it to the top of the file.")
    return "", text


def _as_yaml(field: re.Match[str]) -> str:
    """Rewrite a field so that YAML reads it as it was meant, such as `role: Use when: ...` or `color: #ff8800`."""
    name, value = field.groups()
    is_text = _TEXT_FIELDS.fullmatch(_snake_case(name))
    if is_text:
        value = re.sub(r"#(?=\w)", _HASH_PLACEHOLDER, value)
    line, newline, below = value.partition("\n")
    uncommented = re.sub(r"\s+#.*", "", line.strip())
    is_hint = _snake_case(name) == "argument_hint" and uncommented.startswith(("[", "{"))
    if not below.strip() and (_NOT_YAML.match(uncommented) or is_hint or (is_text and not _is_yaml(line))):
        return f"{name}: {json.dumps(uncommented, ensure_ascii=False)}{newline}{below}"
    return f"{name}:{value if is_text else _GLOB_ITEM.sub(lambda item: item[1] + json.dumps(item[2]), value)}"


def _is_yaml(text: str) -> bool:
    try:
        yaml.compose(text, Loader=_Loader)
    except yaml.YAMLError:
        return False
    return True


def _snake_case(name: str) -> str:
    return re.sub(r"[ -]+", "_", name.strip().lower())


class _Loader(yaml.BaseLoader):
    def construct_scalar(self, node: yaml.ScalarNode) -> str:
        return str(super().construct_scalar(node)).replace(_HASH_PLACEHOLDER, "#")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a repeated key. YAML would keep the last, and so could drop a restriction."""
        keys = [_snake_case(str(key.value)) for key, _ in node.value]
        if repeated := next((key for key in keys if keys.count(key) > 1), None):
            raise yaml.YAMLError(f"`{repeated}` is given twice. Merge the two into one.")
        return super().construct_mapping(node, deep)


def _exists_with_name(path: Path, name: str) -> bool:
    return path.name.lower() == name.lower() and path.exists()
