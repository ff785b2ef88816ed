"""Lazy imports, which make startup 0.2 s faster.

LangSmith's SDK, which LangGraph imports, has many modules of types that a run does not use. Only the command line
enables this, since it owns its process. The imports of a program that uses `eca.api` are not affected.
"""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# Packages whose `__init__` only re-exports names. A test checks that this stays true.
PACKAGES = re.compile(r"langsmith\.types(\.\w+)*")
_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        imports = _IMPORT.findall(self.get_data(self.path).decode())
        origins = {name: origin for origin, names in imports for name in re.findall(r"(\w+)(?:,|$)", names)}

        def fetch(name: str) -> object:
            if name in origins:
                return getattr(import_module(origins[name], self.name), name)
            if PathFinder.find_spec(f"{self.name}.{name}", module.__path__):
                return import_module(f"{self.name}.{name}")
            del module.__getattr__  # an unexpected name, so load the whole package after all
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = fetch


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if PACKAGES.fullmatch(name) else None
        if spec and spec.origin and spec.origin.endswith("__init__.py"):
            spec.loader = _Loader(name, spec.origin)
        return spec


def load_types_on_demand() -> None:
    sys.meta_path.insert(0, _Finder)
