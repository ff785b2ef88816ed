"""Comparing runs of the tests with the changes and without them.

A difference counts only if it shows twice on each side. The second run with the changes is in the copy too, so that a
test that merely cannot run in a copy is never taken for one that the change has fixed.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from eca.core.text import join_names
from eca.proof.changes import ChangeSet, Side
from eca.proof.results import TestResult, TestRun

RunInCopy = Callable[[Side, str], TestRun]
_MAX_CONTROLS = 8
_CANNOT_START = (126, 127)  # the shell's exit codes


@dataclass
class CheckFinding:
    reason: str
    fixed: list[str] = field(default_factory=list)
    is_proved: bool = False
    fails_without: bool | None = None  # None if that could not be found out
    can_repair: bool = False  # the model could get a proof by doing something else


@dataclass
class WiderFinding:
    reason: str = ""
    broken: list[str] = field(default_factory=list)
    already_failing: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    is_broken: bool = False  # also true if only the exit code shows it
    is_settled: bool = True  # False if a failure may be new


@dataclass
class Comparison:
    changes: ChangeSet
    run: RunInCopy
    build_output_changed: Callable[[], bool]
    copy_works: bool = False  # something has passed in the copy

    def of_check(self, check: TestRun, *, is_pinned: bool) -> CheckFinding:
        """Run a check that passed on a copy that has the task's tests, but not its change."""
        changes, command = self.changes, check.command
        if changes.problem:
            return CheckFinding(f"The change could not be taken out: {changes.problem}.")
        if not changes.sources:
            return CheckFinding("Only tests and their settings were changed.", fails_without=False)
        if (unprovable := changes.why_unprovable) and (is_pinned or check.passed):
            return CheckFinding(unprovable)
        first = self._run(changes.without_change, command)
        if first.problem:
            return CheckFinding(f"The check could not be run without the change: {first.problem}.")
        if not first.has_failure:
            if not any(self._uses_the_copy(first)):
                return CheckFinding(_NOT_THE_COPY)
            return CheckFinding("The check also passes without the change.", fails_without=False, can_repair=True)
        control = self._run(changes.with_change, command)
        if control.problem or control.has_failure:
            return CheckFinding("The check does not pass in a copy of the project, so the two could not be compared.")
        second = self._run(changes.without_change, command)
        if second.problem or not second.has_failure:
            return CheckFinding("Without the change, the check failed once and then did not.")
        finding = self._what_it_proves(check, control, (first, second), is_pinned=is_pinned)
        finding.fails_without = True
        return CheckFinding(unprovable, fails_without=True) if unprovable else finding

    def of_wider(self, now: TestRun) -> WiderFinding:
        """Compare a run of the wider tests with one on a copy that has none of the task's changes."""
        is_plain = not now.has_failure and len(now.passed) == len(now.tests)
        if is_plain and not self.changes.touches_tests:
            return WiderFinding()
        before = None if self.changes.problem or now.problem else self._run(self.changes.before, now.command)
        if before is None or before.problem:
            why = before.problem if before else self.changes.problem or now.problem
            return _unsettled(now, f"The wider tests could not be compared with their earlier results: {why}.")
        found = self._sort(now, before)
        if found.is_broken:
            return self._confirm(found, now)
        if now.exit_code in _CANNOT_START:
            return _unsettled(now, f"The wider tests could not start (exit code {now.exit_code}).")
        if rewritten := self._rewritten_to_pass(now, before):
            found.removed = list(dict.fromkeys([*found.removed, *rewritten]))
            found.reason = f"Old tests fail with the change, and were rewritten: {join_names(rewritten, 3)}."
        if now.is_partial:
            found.is_settled = False
            found.reason = "The wider tests stop at a failure or report only some results, so others may be broken."
        if found.already_failing or (now.has_failure and not now.failures):
            if not (self.copy_works and all(self._uses_the_copy(before))):
                return _unsettled(now, f"The wider tests fail. {_NOT_THE_COPY}")
            if self.build_output_changed():
                return _unsettled(now, "The wider tests fail, and failed before only with this task's build output.")
        return found

    def _run(self, side: Side, command: str) -> TestRun:
        run = self.run(side, command)
        self.copy_works |= run.ok or bool(run.passed)
        return run

    def _uses_the_copy(self, baseline: TestRun) -> Iterator[bool]:
        """For each folder of changed code, whether the tests load it from the copy.

        Without namespaces, they may load the original's files. Then breaking the copy's changes nothing.
        """
        controls = [] if baseline.is_isolated else self.changes.controls
        if not controls or len(controls) > _MAX_CONTROLS:
            yield not controls
            return
        for control in (self.run(side, baseline.command) for side in controls):
            is_worse = len(control.passed) < len(baseline.passed) or control.failures != baseline.failures
            yield not control.problem and (is_worse or (baseline.ok and not control.ok))

    def _what_it_proves(
        self, check: TestRun, control: TestRun, without: tuple[TestRun, ...], *, is_pinned: bool
    ) -> CheckFinding:
        definitions = self.changes.definitions

        def fails_in(run: TestRun, test: TestResult) -> bool:
            file = definitions.added_in(test)
            return run.outcome_of(test.name) == "failed" or (bool(file) and run.cannot_load(test, file))

        passing = (test for test in check.passed if control.outcome_of(test.name) == "passed")
        differing = [test for test in passing if all(fails_in(run, test) for run in without)]
        if check.failures:
            return CheckFinding("The check exits with 0, but some of its tests fail.", can_repair=True)
        if fixed := [test.name for test in differing if not definitions.was_weakened(test)]:
            verbs = "fails without the change and passes" if len(fixed) == 1 else "fail without the change and pass"
            return CheckFinding(f"{join_names(fixed, 3)} {verbs} with it.", fixed, is_proved=True)
        if differing:
            names = join_names([test.name for test in differing], 3)
            return CheckFinding(f"Only tests that the task rewrote fail without the change: {names}.", can_repair=True)
        if check.tests or not is_pinned:
            return CheckFinding(
                "The check fails without the change, but no named test does.", can_repair=bool(check.tests)
            )
        if any(run.exit_code in _CANNOT_START for run in without):
            return CheckFinding("Without the change, the check could not start.")
        if altered := self.changes.altered_checks:
            return CheckFinding(f"The check fails without the change, but the task changed {join_names(altered)}.")
        return CheckFinding(f"`{check.command}` fails without the change and passes with it.", is_proved=True)

    def _sort(self, now: TestRun, before: TestRun) -> WiderFinding:
        found, definitions, before = WiderFinding(), self.changes.definitions, self._with_new_names(before, now)
        for test in now.failures:
            earlier = before.outcome_of(test.name)
            if earlier == "failed" and test.times_failed > before.tests[test.name].times_failed:
                earlier = "passed"  # one of the tests with this name did
            is_new = before.ok or test.outcome == "unloadable" or definitions.was_changed(test)
            if earlier in ("failed", "unloadable") or (before.cannot_load(test) and not is_new):
                found.already_failing.append(test.name)
            else:
                (found.broken if earlier == "passed" or is_new else found.unknown).append(test.name)
        for test, fate in self._missing(now, before):
            getattr(found, fate).append(test.name)
        found.is_broken = bool(found.broken) or (before.ok and not now.ok)
        found.is_settled = not found.unknown and (not now.has_failure or bool(now.failures))
        if not (found.is_settled or found.is_broken or found.unknown):
            found.reason = "The wider tests fail, as they did before, and eca cannot tell which ones."
        return found

    def _with_new_names(self, before: TestRun, now: TestRun) -> TestRun:
        """The earlier results, in which each test that was moved to another file has the name that it has now."""
        appeared = {test.own_name: test for test in now.tests.values() if test.name not in before.tests}
        tests = {}
        for test in before.tests.values():
            new = None if test.name in now.tests else appeared.get(test.own_name)
            moved = (
                test._replace(name=new.name, group=new.group)
                if new and self.changes.definitions.was_moved(test)
                else test
            )
            tests[moved.name] = moved
        return replace(before, tests=tests)

    def _rewritten_to_pass(self, now: TestRun, before: TestRun) -> list[str]:
        """The tests that passed before, and that pass now only because the task changed them."""
        definitions = self.changes.definitions
        families = {test.family for test in now.passed}
        kept = (
            test for test in before.passed if test.family in families and now.outcome_of(test.name) in ("passed", None)
        )
        changed = [test for test in kept if definitions.was_changed(test) or definitions.was_weakened(test)]
        if not (changed and self.changes.sources):
            return []
        old = self._run(self.changes.with_old_tests, now.command)
        return [
            test.name
            for test in changed
            if old.problem or old.outcome_of(test.name) == "failed" or old.cannot_load(test)
        ]

    def _missing(self, now: TestRun, before: TestRun) -> Iterator[tuple[TestResult, str]]:
        """The tests that passed before and did not run now, each with the list that it belongs in."""
        definitions = self.changes.definitions
        # A case's name may hold its position or a random value, so the cases of one test are only counted.
        cases, earlier_cases = (Counter(test.family for test in run.tests.values()) for run in (now, before))
        for test in before.passed:
            outcome = now.outcome_of(test.name)
            if outcome == "skipped" or (outcome is None and definitions.was_removed(test)):
                yield test, "removed"
            elif now.cannot_load(test):
                yield test, "broken"
            elif outcome is None and cases[test.family] < earlier_cases[test.family]:
                yield test, "removed" if now.ok else "unknown"  # a run that fails may have stopped early

    def _confirm(self, found: WiderFinding, now: TestRun) -> WiderFinding:
        with_it, before = self._run(self.changes.with_change, now.command), self._run(self.changes.before, now.command)
        again = WiderFinding() if with_it.problem or before.problem else self._sort(with_it, before)
        broken = [name for name in found.broken if name in again.broken]
        found.unknown += [name for name in found.broken if name not in broken]
        found.is_broken = bool(broken) or (again.is_broken and not found.broken)
        found.broken, found.is_settled = broken, False
        if not found.is_broken:
            found.reason = "The wider tests gave different results when they were run again."
        return found


_NOT_THE_COPY = "eca could not show that the tests use a copy of the project, so it could not compare."


def _unsettled(now: TestRun, reason: str) -> WiderFinding:
    return WiderFinding(reason, unknown=[test.name for test in now.failures], is_settled=False)
