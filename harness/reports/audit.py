"""The report of the ledger's audit."""

from dataclasses import dataclass

from harness.workspace.audit import Audit
from ledger.audit import Repricing


@dataclass(frozen=True)
class AuditReport:
    """An audit, and if it was asked for, what the same tokens would cost on another model."""

    audit: Audit
    other_model: str | None = None
    repriced: Repricing | None = None

    def json_fields(self) -> dict[str, object]:
        audit = self.audit
        fields: dict[str, object] = {
            "passed": not audit.problems,
            "entries": audit.ledger.entries,
            "head": audit.ledger.head,
            "problems": audit.problems,
            "open_reservations": list(audit.ledger.open.values()),
            "matched_turns": audit.matched_turns,
            "replayed_turns": audit.replayed_turns,
            "side_calls": audit.side_calls,
            "awaiting": audit.awaiting,
        }
        if self.repriced:
            fields["repriced"] = {"as": self.other_model, **vars(self.repriced)}
        return fields
