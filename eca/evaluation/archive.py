"""The archive of recorded results. Each file is named by the hash of its content, so any later edit is detected."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from eca.config.documents import entries
from eca.core.errors import EcaError, NotFound, UsageError, describe_errors, suggest
from eca.core.files import digest, replace_file
from eca.core.home import Home
from eca.evaluation.results import Annotation, Results

M = TypeVar("M", bound=BaseModel)


class Archive:
    """The results and their annotations, stored as read-only JSON files under `results/` in ECA_HOME."""

    def __init__(self, home: Home) -> None:
        self._home, self._folder = home, home.path / "results"

    def add(self, results: Results) -> str:
        """Record the results and return their id. Adding the same results again changes nothing."""
        for name, known in self.all().items():
            if known != results and (known.began, known.harness) == (results.began, results.harness):
                raise UsageError(
                    f"This run is already recorded as {name}, with other results. A record is never changed."
                )
        return self._write(self._folder, results)

    def all(self) -> dict[str, Results]:
        """Return all recorded results by id, oldest first."""
        return dict(sorted(self._read(self._folder, Results), key=lambda each: each[1].began))

    def annotate(self, name: str, annotation: Annotation) -> None:
        """Attach an annotation to one task of the results whose id is `name`."""
        if not (results := (known := self.all()).get(name)):
            raise NotFound(f"No results have the id {name!r}.{suggest(name, known)} `eca harness report` shows them.")
        if annotation.task not in (tasks := [trial.task for trial in results.trials]):
            raise NotFound(f"{name} has no task {annotation.task!r}.{suggest(annotation.task, tasks)}")
        self._write(self._folder / name, annotation)

    def annotations(self, name: str) -> list[Annotation]:
        return [each for _, each in self._read(self._folder / name, Annotation)]

    def _write(self, folder: Path, value: BaseModel) -> str:
        self._home.create()
        folder.mkdir(parents=True, exist_ok=True)
        data = value.model_dump_json(indent=2).encode()
        replace_file(folder / f"{digest(data)[:10]}.json", data, 0o400)
        return digest(data)[:10]

    def _read(self, folder: Path, kind: type[M]) -> Iterator[tuple[str, M]]:
        for path in (each for each in entries(folder) if each.suffix == ".json"):
            if digest(path.read_bytes())[:10] != path.stem:
                raise EcaError(f"{path} was changed after it was recorded. Restore it, or delete it.")
            yield path.stem, read_json(path, kind)


def read_json(path: Path, kind: type[M]) -> M:
    """Parse a JSON file as the model `kind`. Raises UsageError if the file does not match the model."""
    try:
        return kind.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise UsageError(f"{path} does not have the expected format: {describe_errors(error)}") from None
