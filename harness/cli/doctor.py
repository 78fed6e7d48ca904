"""The `doctor` command."""

import sys
from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.options import HERE, AsJson, BaseUrl, Folder, NoSandbox, Price, open_workspace, parse_budget
from harness.cli.terminal import show, show_json
from harness.errors import BadInput
from harness.formatting import dollars, printable, total_cost

if TYPE_CHECKING:
    from harness.doctor.machine_check import CheckResult
    from harness.settings import Settings

CENT = Decimal("0.01")
MARKS = {True: "ok", False: "FAILED", None: "unknown"}


def doctor(
    # Unlike a run's, this is never read from the environment, so that a plain `doctor` spends nothing.
    model: Annotated[str | None, typer.Option(help="Test this model instead, for under a cent.")] = None,
    base_url: BaseUrl = None,
    price: Price = None,
    budget: Annotated[
        Decimal | None, typer.Option(parser=parse_budget, metavar="USD", help="For that test. 0.01 by default.")
    ] = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Test the set-up and each of the sandbox's promises on this machine, or test a model. Exits 1 if a check fails."""
    from harness.doctor.machine_check import examine

    with open_workspace(workspace) as opened:  # opening it checks the settings and the database
        if model:
            passed = _test_model(model, opened.settings, base_url, price, budget or CENT, as_json)
        elif base_url or price or budget:
            raise BadInput("--base-url, --price and --budget are for testing a model. Add --model.")
        else:
            passed = all(each.kept for each in _show_findings(examine(sandbox=not no_sandbox), as_json, False))
    raise typer.Exit(0 if passed else 1)


def _test_model(
    name: str, settings: "Settings", base_url: str | None, price: str | None, budget: Decimal, as_json: bool
) -> bool:
    from harness.doctor.model_check import check_model
    from harness.models.naming import open_model
    from harness.workspace.records import OUTSIDE_AUTHORS

    def tell(text: str) -> None:
        print(printable(text), file=sys.stderr if as_json else sys.stdout, flush=True)

    kind = (settings.models[name].model if name in settings.models else name).partition(":")[0]
    if kind in (*OUTSIDE_AUTHORS, "replay"):
        raise BadInput(f"`{kind}` calls no API, so there is nothing to test.")
    model = open_model(name, settings, base_url, price)
    limit = "a cent" if budget == CENT else dollars(budget)
    tell(f"Testing {model.name} with a two-turn tool conversation. This spends under {limit}.")
    findings, bill = check_model(model, budget, tell)
    _show_findings(findings, as_json, True)
    tell(f"That cost {total_cost(bill)}.")
    # A run needs tools, so it is not enough that they have not been seen to fail.
    return bool(findings[0].kept) and all(each.kept is not False for each in findings)


def _show_findings(findings: Iterable["CheckResult"], as_json: bool, explains_success: bool) -> list["CheckResult"]:

    shown = []
    for finding in findings:
        shown.append(finding)
        detail = f": {finding.detail}" if finding.detail and (explains_success or not finding.kept) else ""
        if not as_json:
            show(f"{MARKS[finding.kept]:<8}{finding.promise}{detail}")
    if as_json:
        show_json(shown)
    return shown
