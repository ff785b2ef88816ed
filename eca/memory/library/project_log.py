"""The branch of the log that the library keeps for a project. Several processes may write to it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from eca.checkpoints.blobs import Blobs
from eca.checkpoints.log import Log
from eca.core.branch import Branch
from eca.core.database import Database
from eca.core.files import Change, Version
from eca.core.records import Call, Record, Reply, Result, Target
from eca.core.tables import NOTEBOOK
from eca.core.text import head_and_tail, valid_unicode
from eca.memory.checks import is_check, may_change, only_lists
from eca.memory.search.index import Index
from eca.memory.sourcing import files_named

_INLINE_CHARS = 12_000
_WRITE_VERBS = ("write", "edit", "patch", "create", "delete", "remove", "replace", "insert", "move", "rename")
_HEAD = select(NOTEBOOK.c.head).where(NOTEBOOK.c.project == bindparam("name"))
_SET_HEAD = update(NOTEBOOK).where(NOTEBOOK.c.project == bindparam("name"))


class ProjectLog:
    def __init__(self, database: Database, project: str, root: Path, index: Index) -> None:
        self._database, self._project, self._root, self._index = database, project, root, index
        self.log, self.blobs = Log(database), Blobs(database)
        self._branch = Branch([])

    @property
    def head(self) -> int:
        return next((int(row.head) for row in self._database.rows(_HEAD, {"name": self._project})), 0)

    @property
    def branch(self) -> Branch:
        """The whole branch, loaded on demand. Search does not use it, so that a long memory opens quickly."""
        records = self._branch.records
        records += self.log.ancestors(self.head, after=records[-1].id if records else 0)
        return self._branch

    def append(self, *records: Record) -> str:
        """Append the records in one transaction, and index them. Returns the ref of the last one."""
        with self._database.transaction(sync=True):
            if not (head := self.head):
                self._database.write(insert(NOTEBOOK), {"project": self._project, "head": 0})
            for record in records:
                self.log.append(head or None, record)
                head = record.id
            self._database.write(_SET_HEAD, {"name": self._project, "head": head})
            self._index.update(head)
        return records[-1].ref

    def build_exchange(
        self, name: str, args: Mapping[str, Any], output: str, exit_code: int | None
    ) -> tuple[Reply, Result]:
        """Build the records of a tool call and its result, in the form in which the graph writes them."""
        arguments = valid_unicode(json.dumps(dict(args), default=str, ensure_ascii=False))
        command = next((args[key] for key in ("command", "cmd") if args.get(key)), "")
        result = Result(
            text=head_and_tail(output, _INLINE_CHARS),
            full=self.blobs.put(output.encode()) if len(output) > _INLINE_CHARS else None,
            ok=not exit_code,
            command=valid_unicode(" ".join(map(str, command)) if isinstance(command, list | tuple) else str(command)),
            ending=None if exit_code is None else "exited",
            exit_code=exit_code,
        )
        path = next((args[key] for key in ("path", "file_path", "file", "filename") if args.get(key)), None)
        action = name.lower()
        # For an editor tool, `command` is an action such as `view` or `insert`, and not a shell command.
        if path and result.command.isidentifier() and not is_check(result.command):
            action, result.command = result.command, ""
        if not result.command and result.ok and any(verb in action for verb in _WRITE_VERBS) and "todo" not in action:
            result.changes = [_reported_change(str(path or "files"))]
        if result.ok and not (
            may_change(result.command) or is_check(result.command) or only_lists(result.command or "-")
        ):
            result.seen = files_named(result.command or str(path or ""), self._root)
        return Reply(target=Target(), calls=[Call(id="", name=valid_unicode(name), arguments=arguments)]), result


def _reported_change(path: str) -> Change:
    return Change(valid_unicode(path), None, Version("skipped", "it was only reported"))
