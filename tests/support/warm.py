"""What the process that forks each `eca` does once, so that no test pays for it."""

import gc
from importlib import import_module

from eca.config.harness import default_harness

for module in (
    "alembic.command",
    "eca.cli",
    "eca.frontends.commands.sessions",
    "eca.frontends.commands.threads",
    "eca.frontends.commands.tasks",
    "eca.core.database.postgres",
    "eca.core.database.sqlite",
    "eca.engine.driver",
    "eca.engine.engine",
    "eca.frontends.terminal.reports",
    "httpcore2",
    "langchain_core.tracers.context",
    "openai.resources.chat.chat",
    "sqlalchemy.dialects.postgresql.psycopg",
    "tests.support.world",
):
    import_module(module)
default_harness()
gc.freeze()  # or a child's first collection would copy every page
