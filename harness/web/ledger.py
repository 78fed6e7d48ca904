"""The ledger's page."""

from harness.reports.bill import read_bill
from harness.web.charts import cost_chart
from harness.web.rendering import render
from harness.web.site import Site
from harness.workspace.audit import audit

KINDS = {"input": "Fresh input", "cache_read": "Cache reads", "output": "Output"}


def ledger_page(site: Site) -> str:
    book = site.workspace.book
    bill, stages = read_bill(site.workspace, "line"), book.grouped("stage")
    kinds = {
        KINDS.get(kind, f"Cache writes, {kind.rpartition('_')[2]}"): each
        for kind, each in book.by_token_kind().items()
        if each[0]
    }
    costs = {name: usd for name, (_, usd) in kinds.items()}
    costs |= {"Unanswered calls": bill.total.uncertain_usd, "CPU": bill.total.cpu_usd}
    by_kind = {name: float(usd) for name, usd in costs.items() if usd}
    by_stage = {name.capitalize(): float(each.total_usd) for name, each in stages.items()}
    return render(
        "ledger",
        site=site,
        bill=bill,
        stages=stages,
        kinds=kinds,
        charts=[cost_chart(by_stage), cost_chart(by_kind)] if by_kind else [],
        audit=audit(site.workspace),
    )
