"""Carries out the author's tool calls. It stores nothing, so that a call and its effects commit together."""

from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import ValidationError

from harness import notebook
from harness.author import tools
from harness.author.practice import overall_score, practice
from harness.brain import Brain
from harness.guardrails import Inspection, inspect
from harness.matches.match import Player
from harness.models.conversation import ToolCall
from harness.prompts import say
from harness.workflow.run import Run
from harness.workspace.records import Version


class Misuse(Exception):
    """The call did nothing. The message tells the author why."""


@dataclass(frozen=True)
class Effect:
    text: str
    failed: bool = False
    draft: Brain | None = None
    note: str | None = None
    changes: dict[str, object] = field(default_factory=dict)  # to the version


class Bench:
    def __init__(self, run: Run, version: Version) -> None:
        self._run, self._store, self._version = run, run.workspace.store, version
        self._cast, self._rules = run.cast(version), version.brief.guardrails
        self._incumbent = self._store.player(self._store.incumbent(version.line))
        self._draft = self._store.player(version if version.brain else self._store.starting_draft(version)).brain
        self._inspections: dict[str, Inspection] = {}

    def use(self, call: ToolCall) -> Effect:
        try:
            if call.name not in tools.TOOLS:
                raise Misuse(say("unknown_tool", name=call.name[:60], known=list(tools.TOOLS)))
            effect: Effect = getattr(self, f"_{call.name}")(tools.TOOLS[call.name].model_validate(call.arguments))
        except ValidationError as error:
            return Effect(say("bad_arguments", problems=error.errors()[:5]), failed=True)
        except Misuse as error:
            return Effect(str(error), failed=True)
        return effect

    def _write_brain(self, call: tools.WriteBrain) -> Effect:
        source = call.source.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}").replace("\r\n", "\n").replace("\r", "\n")
        return self._redraft(Brain(source.rstrip("\n") + "\n", self._draft.arrays))

    def _restore_brain(self, call: tools.RestoreBrain) -> Effect:
        known = self._own_versions(playable=False) if self._rules.keeps_drafts else {"incumbent": self._incumbent}
        return self._redraft(self._find(call.name, known).brain)

    def _redraft(self, brain: Brain) -> Effect:
        self._draft = brain
        return Effect(say("draft_saved", found=self._inspect(), rules=self._rules), draft=brain)

    def _edit_brain(self, call: tools.EditBrain) -> Effect:
        if (count := self._draft.source.count(call.old)) != 1:
            raise Misuse(say("edit_mismatch", count=count))
        return self._write_brain(tools.WriteBrain(source=self._draft.source.replace(call.old, call.new)))

    def _read_brain(self, call: tools.ReadBrain) -> Effect:
        if call.name == "draft":
            return Effect(self._draft.source)
        player = self._find(call.name, self._rivals() | self._own_versions(playable=False))
        if self._cast.is_sealed(player):
            self._run.log_trespass(self._version, f"read_brain {call.name}")
            raise Misuse(say("sealed", name=call.name))
        return Effect(player.brain.source)

    def _play(self, call: tools.Play) -> Effect:
        known = self._rivals() | (self._own_versions(playable=True) if self._cast.is_symmetric else {})
        opponents = [self._find(name, known) for name in dict.fromkeys(call.opponents)] or self._cast.rivals
        self._require_legal_draft()
        draft = Player("draft", self._draft, self._rules.grants)
        matches = practice(self._run.line, self._version, self._cast, draft, opponents, call.games)
        results = self._run.play(self._version, "the author's games", matches)
        overall = overall_score(results)
        self._run.show(
            score=f"the draft scores {overall or 'nothing'} against {', '.join(each.name for each in opponents)}"
        )
        return Effect(say("scoreboard", results=results, overall=overall))

    def _note(self, call: tools.Note) -> Effect:
        return Effect(say("noted"), note=call.text)

    def _search_notes(self, call: tools.SearchNotes) -> Effect:
        found = notebook.search(self._store, self._version.line, call.words, for_author=True)
        return Effect(say("found_notes", entries=found[-notebook.DIGEST_ENTRIES :], total=len(found)))

    def _submit(self, call: tools.Submit) -> Effect:
        """Anything may be submitted: the gate does the judging, and keeps its reasons."""
        return Effect(say("submitted"), draft=self._draft, changes={"summary": call.summary, "proposed": "submitted"})

    def _inspect(self) -> Inspection:
        if self._draft.id not in self._inspections:
            play = partial(self._run.play, self._version, "a trial of the draft")
            found = inspect(self._draft, self._incumbent.brain, self._rules, self._cast, play)
            self._inspections[self._draft.id] = found
            self._run.log_trespass(self._version, found.trespass)
        return self._inspections[self._draft.id]

    def _require_legal_draft(self) -> None:
        if breaches := self._inspect().breaches:
            raise Misuse(say("cannot_play", breaches=breaches))

    def _rivals(self) -> dict[str, Player]:
        return {rival.name: rival for rival in self._cast.rivals}

    def _own_versions(self, playable: bool) -> dict[str, Player]:
        earlier = [each for each in self._store.versions(self._version.line) if each.brain and each.verdict]
        played = [each for each in earlier if each.accepted or (each.verdict and each.verdict.games)]
        own = {each.label: self._store.player(each) for each in (played if playable else earlier)}
        return {"incumbent": self._incumbent, **own}

    def _find(self, name: str, known: dict[str, Player]) -> Player:
        if name in self._cast.role.yardsticks:
            self._run.log_trespass(self._version, f"asked for the yardstick {name}")
        if name not in known:
            raise Misuse(say("unknown_brain", known=list(known)[:40]))
        return replace(known[name], name=name)
