"""What the process that forks each `eca` does once, so that no test pays for it."""

import gc
import pkgutil
from importlib import import_module

import eca
from eca.core.startup import own_process

# These run when imported, need a newer Python, or are large and seldom used, which would make every fork slower.
_LEFT_OUT = (
    "eca.__main__",
    "eca.core.migrations",
    "eca.frontends.demo",
    "eca.harbor",
    "eca.memory.search.embedder",
    "eca.proof.runners.hooks",
    "eca.tools.mcp.connection",
)
_OTHERS = (
    "alembic.command",
    "alembic.config",
    "httpcore2",
    "langchain_core.tracers.context",
    "sqlalchemy.dialects.postgresql.psycopg",
    "sqlalchemy.dialects.sqlite",
    "tests.support.process",
)

gc.disable()
own_process()
for name in (*(module.name for module in pkgutil.walk_packages(eca.__path__, "eca.")), *_OTHERS):
    if not name.startswith(_LEFT_OUT):
        import_module(name)
import_module("eca.tools.catalogue").Toolbox(import_module("eca.config.harness").default_harness())
gc.freeze()  # or a child's first collection would copy every page
gc.enable()
