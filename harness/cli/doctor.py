"""The `doctor` command."""

import typer

from harness.cli.options import HERE, AsJson, Folder, NoSandbox, reading


def doctor(no_sandbox: NoSandbox = False, workspace: Folder = HERE, as_json: AsJson = False) -> None:
    """Test the set-up and each of the sandbox's promises on this machine. Exits 1 if one fails."""
    from harness.cli.terminal import show, show_json
    from harness.doctor.examination import examine

    findings = []
    with reading(workspace):  # opening it checks the settings and the database
        for finding in examine(sandbox=not no_sandbox):
            findings.append(finding)
            if not as_json:
                show(f"ok      {finding.promise}" if finding.kept else f"FAILED  {finding.promise}: {finding.detail}")
    if as_json:
        show_json([vars(finding) for finding in findings])
    raise typer.Exit(0 if all(finding.kept for finding in findings) else 1)
