"""Runs every check of this machine's set-up."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.doctor.orphans import nothing_outlives_a_kill
from harness.doctor.probes import PROBES, Probe, canaries
from harness.errors import HarnessError
from harness.matches.executor import Executor

ORDINARY = Probe("A brain can play, and write in its own folder", "open('notes', 'w').write('!')")


@dataclass(frozen=True)
class CheckResult:
    """A promise, and whether it was kept."""

    promise: str
    kept: bool | None  # None if the check could not tell
    detail: str = ""


def examine(sandbox: bool = True, probes: tuple[Probe, ...] = PROBES) -> Iterator[CheckResult]:
    """Try each of the sandbox's promises, and yield each result as it comes."""
    # The canaries come first, so that the workers start with the secret in the harness's environment.
    with canaries() as targets, Executor(workers=1, sandbox=sandbox) as executor:
        try:
            [ordinary] = executor.play([ORDINARY.match(targets)])
        except HarnessError as error:
            yield CheckResult(ORDINARY.promise, False, str(error))
            return
        fault = ordinary.fault or ordinary.opponent_fault
        yield CheckResult(ORDINARY.promise, fault is None, fault.detail if fault else "")
        for probe in probes:
            [result] = executor.play([probe.match(targets)])
            detail = result.fault.detail.splitlines()[-1] if result.fault else "nothing stopped it"
            yield CheckResult(probe.promise, probe.held(result), detail)
    yield CheckResult("No process outlives the harness, even after kill -9", nothing_outlives_a_kill(sandbox))
