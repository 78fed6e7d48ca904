"""The report of a line after a run."""

from dataclasses import dataclass

from checks.intervals import Estimate
from harness.evaluation.league.scorecards import held_out_by_format
from harness.history import LineHistory, read_history
from harness.reports.bill import Bill, read_bill
from harness.workspace.folder import Workspace


@dataclass(frozen=True)
class RunReport:
    """Where a run left its line."""

    history: LineHistory
    bill: Bill  # all that the line has spent in this workspace. For a replay, its own CPU
    stopped: str | None  # why it ended before its last cycle, if it did
    formats: dict[str, dict[str, Estimate]]  # each version's held-out mean in each format, if the game has several

    def json_fields(self) -> dict[str, object]:
        return {
            "line": self.history.name,
            "replay": self.history.is_replay,
            "stopped": self.stopped,
            "held_out": self.history.is_held_out,
            "versions": self.history.standings,
            "formats": self.formats,
            "bill": self.bill.total,
            "lineage": self.history.lineage,
        }


def read_run_report(workspace: Workspace, line: str, stopped: str | None) -> RunReport:
    history = read_history(workspace, line)
    return RunReport(history, read_bill(workspace, line=line), stopped, held_out_by_format(workspace, history.line))
