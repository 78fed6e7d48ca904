"""Every record that the release stored parses. Only this file needs to know where their classes live."""

import pytest
from pydantic import TypeAdapter

from checks.standings import Meeting
from harness.author.relay.mailbox import RelayRequest
from harness.evaluation.league.store import Fixture, MatchOutcome, Round
from harness.matches.match import Grants
from harness.models.conversation import Turn
from harness.workflow.study.store import LineEnding, Study
from harness.workspace.folder import Workspace
from harness.workspace.records import Diagnostics, Line, Member, Note, Opening, Step, Version
from tests.released.data import DATABASE, query

RECORDS = {
    "diagnostics.record": Diagnostics,
    "endings.record": LineEnding,
    "ledger_responses.response": Turn,
    "lines.record": Line,
    "matches.fixture": Fixture,
    "matches.outcome": MatchOutcome,
    "matches.summary": Meeting,
    "members.record": Member,
    "notes.record": Note,
    "openings.record": Opening,
    "relay.reply": Turn,
    "relay.request": RelayRequest,
    "rivals.grants": Grants,
    "rounds.record": Round,
    "steps.record": Step,
    "studies.record": Study,
    "versions.record": Version,
}


@pytest.mark.parametrize("place", RECORDS)
def test_every_stored_record_parses(folder, place):
    table, column = place.split(".")
    with Workspace.open(folder):
        rows = query(folder / DATABASE, f"SELECT {column} FROM {table}")
    parse = TypeAdapter(RECORDS[place]).validate_json
    assert {type(parse(text)) for (text,) in rows} == {RECORDS[place]}


def test_every_stored_brain_still_has_its_hash(folder):
    with Workspace.open(folder) as workspace:
        ids = [brain for (brain,) in query(folder / DATABASE, "SELECT id FROM brains")]
        assert [workspace.store.brain(each).id for each in ids] == ids
