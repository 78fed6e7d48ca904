"""A person's word to a line's author. It waits for the next cycle, and is checked like the brief's own prose."""

from collections.abc import Sequence

from harness.errors import BadInput
from harness.evaluation.matchup import Matchup, build_matchup, check_prose
from harness.workspace.brief import Guardrails
from harness.workspace.folder import Workspace
from harness.workspace.records import Note
from harness.workspace.store import Store

MAX_CHARACTERS = 2000
MAX_SHOWN = 5  # in a report. Older ones are in the notebook


def steer(workspace: Workspace, line: str, words: str) -> None:
    store, text = workspace.store, words.strip()
    if what_it_is := store.line(line).why_no_author:
        raise BadInput(f"`{line}` is {what_it_is}, so it has no author to steer.")
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise BadInput(f"A steer has 1 to {MAX_CHARACTERS:,} characters, and this has {len(text):,}.")
    waiting = list(store.waiting_steers(line).values())
    if len(waiting) >= MAX_SHOWN:
        raise BadInput(f"{MAX_SHOWN} steers are waiting for `{line}`, which is all that one report shows.")
    brief = store.versions(line)[-1].brief
    earlier = [*(note.text for note in steers_in_force(store, line)), *waiting]
    check_steer(text, earlier, brief.guardrails, build_matchup(brief, workspace, line))
    store.add_steer(line, text)


def check_steer(text: str, earlier: Sequence[str], rules: Guardrails, matchup: Matchup) -> None:
    """It is also read with those before it, so that a recipe cannot arrive in parts."""
    try:
        check_prose(" ".join(earlier), rules, matchup)
    except BadInput:
        earlier = ()  # given under other rules, and no fault of this one
    check_prose(" ".join((*earlier, text)), rules, matchup, "steer")


def steers_in_force(store: Store, line: str) -> list[Note]:
    return [note for note in store.notes(line) if note.kind == "steer"][-MAX_SHOWN:]
