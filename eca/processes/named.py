"""Background processes with names. Each is a job with no timeout, which outlives its task and eca."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eca.core.locks import is_held
from eca.processes.jobs import Jobs


@dataclass(frozen=True)
class Process:
    name: str
    command: str
    workspace: str
    started: float
    job: Path

    @property
    def is_running(self) -> bool:
        """True also while only a process that it started is left."""
        return is_held(self.job) or is_held(self.job / "output")

    @property
    def status(self) -> str:
        if self.is_running:
            return "running"
        with suppress(OSError, ValueError):
            report = json.loads((self.job / "exit.json").read_bytes())
            return "stopped" if (self.job / "stop").exists() else f"ended with exit code {report['code']}"
        return "ended, as when the machine restarts"

    def output_from(self, offset: int) -> tuple[bytes, int]:
        """What is still kept of the output from this offset on, and the offset of its end."""
        data, end = b"", offset
        for start, path in sorted((int(each.suffix[1:]), each) for each in self.job.glob("log.*")):
            with suppress(FileNotFoundError), path.open("rb") as file:
                if start <= end or not data:
                    skipped = max(0, end - start)
                    file.seek(skipped)
                    piece = file.read()
                    data += piece
                    end = start + skipped + len(piece)
        return data, end


class Processes(Jobs):
    """The named processes of one thread."""

    def all(self) -> list[Process]:
        """Oldest first."""
        found = []
        for job in self._all():
            with suppress(OSError, ValueError, KeyError):
                spec_file = job / "spec.json"
                spec, started = json.loads(spec_file.read_bytes()), spec_file.stat().st_mtime
                if self.has_started(job.name):
                    found.append(Process(spec["name"], spec["command"], spec["cwd"], started, job))
        return sorted(found, key=lambda each: each.started)

    def running(self) -> list[Process]:
        return [each for each in self.all() if each.is_running]

    def find(self, name: str) -> Process | None:
        return next((each for each in reversed(self.all()) if each.name == name), None)

    def any_ran_since(self, timestamp: float) -> bool:
        return any(each.is_running or self.ran_since(each.job.name, timestamp) for each in self.all())

    def stop_running(self) -> list[str]:
        """Stop them all, and return their names."""
        running = self.running()
        self.stop([each.job for each in running])
        return [each.name for each in running]
