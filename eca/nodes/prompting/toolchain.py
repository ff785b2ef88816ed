"""What the model should know about a project's tools. It is found by looking at files, and nothing is run."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_VENV_NAMES = (".venv", "venv", "env")
_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "*.py")
_PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "requirements*.txt")
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run"}
_OTHERS = {"go.mod": "go test ./...", "Cargo.toml": "cargo test", "pom.xml": "mvn test", "gradlew": "./gradlew test"}


def describe_toolchain(workspace: Path) -> Iterator[str]:
    commands = []
    if any(any(workspace.glob(pattern)) for pattern in _PYTHON_FILES):
        python, description = _python(workspace)
        yield description
        commands.append(f"{python} -m {'pytest' if _uses_pytest(workspace) else 'unittest'} -q")
    if script := _node_test_script(workspace):
        manager = next((name for lock, name in _NODE_LOCKS.items() if (workspace / lock).exists()), "npm")
        commands.append(f"{manager} test")
        installed = "is installed" if (workspace / "node_modules").is_dir() else "is missing"
        yield f"package.json's test script is `{script[:200]}`, and node_modules {installed}."
    commands += [command for file, command in _OTHERS.items() if (workspace / file).exists()]
    if re.search(r"^test:", _text(workspace / "Makefile"), re.MULTILINE):
        commands.append("make test")
    if commands:
        yield f"Likely test command: {' or '.join(f'`{each}`' for each in commands)}."


def _python(workspace: Path) -> tuple[str, str]:
    """The command that starts the project's Python, and a sentence about it."""
    name = "python" if shutil.which("python") else "python3"
    found = shutil.which(name)
    active = Path(found).parents[1] if found else None
    own = next((workspace / each for each in _VENV_NAMES if (workspace / each / "pyvenv.cfg").is_file()), None)
    if own and own != active:
        python = f"{own.name}/bin/python"
        return python, f"The project's environment is {own.name}{_version(own)}. It is not active, so use `{python}`."
    if not (found and active):
        return name, "No Python is on the PATH."
    shown = os.path.relpath(found, workspace) if active.is_relative_to(workspace) else found
    return name, f"`{name}` is {shown}{_version(active)}."


def _version(environment: Path) -> str:
    found = re.search(r"^version(?:_info)? *= *(\d+\.\d+)", _text(environment / "pyvenv.cfg"), re.MULTILINE)
    return f" (Python {found[1]})" if found else ""


def _uses_pytest(workspace: Path) -> bool:
    settings = (file for pattern in _PYTEST_SETTINGS for file in workspace.glob(pattern))
    tests = (file for pattern in ("test_*.py", "test*/test_*.py") for file in workspace.glob(pattern))
    return any("pytest" in _text(file) for file in settings) or "unittest" not in _text(next(tests, workspace))


def _node_test_script(workspace: Path) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(_text(workspace / "package.json"))["scripts"]["test"])
    return ""


def _text(file: Path) -> str:
    if not file.is_file() or not os.access(file, os.R_OK):
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(200_000)
