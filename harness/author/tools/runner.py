"""Carries out the author's tool calls. It stores only labels, so that a call and its effects commit together."""

import bisect
import io
import itertools
import re
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from harness.arenas.brain import BadBrain, Brain
from harness.author.tools import limits, schemas
from harness.author.tools.argument_types import is_escaped, unescaped
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.author.tools.experiment.tool import experiment
from harness.author.tools.jobs import Jobs
from harness.author.tools.learn.networks import outgrown_networks, without_networks
from harness.author.tools.learn.tool import learn
from harness.author.tools.look import look
from harness.author.tools.play import play
from harness.author.tools.screen import screen
from harness.author.tools.tune import tune
from harness.errors import HarnessError
from harness.models.conversation import ToolCall
from harness.prompts import say
from harness.run.limits import Cancelled
from harness.workspace import notebook
from harness.workspace.records import Note, Submission

MAX_FOUND = 8
MAX_CITATIONS_OFFERED = 5
WRAPPER = re.compile(r"^[ \t]*+(?:```|~~~|<!\[CDATA\[).*", re.MULTILINE)


class ToolRunner:
    """The tools of one call. Without `jobs`, as within a job, a long call is carried out at once."""

    def __init__(self, context: ToolContext, sees_images: bool, jobs: Jobs | None = None) -> None:
        self._jobs = jobs
        self._context, self._store, self._version = context, context.run.workspace.store, context.version
        self._tools = schemas.tools_under(context.guardrails)
        self._actions: dict[str, Callable[[Any], ToolEffect]] = {
            "write_brain": lambda call: self._redraft(self._with_source(call.source)),
            "edit_brain": self._edit,
            "restore_brain": lambda call: self._redraft(context.own(call.name).brain),
            "read_brain": self._read,
            "play": partial(play, context),
            "look": partial(look, context, sees_images=sees_images),
            "experiment": partial(experiment, context),
            "screen": partial(screen, context),
            "tune": partial(tune, context),
            "learn": partial(learn, context),
            "note": self._note,
            "search_notes": self._search_notes,
            "submit": self._submit,
        }
        if jobs:
            self._actions["collect_job"] = lambda call: jobs.collect(context, call.job)
            self._actions["cancel_job"] = lambda call: jobs.cancel(call.job)

    def use(self, call: ToolCall) -> ToolEffect:
        """Carry out one call. Whatever goes wrong with it is told to the author, unless the run itself must stop."""
        try:
            effect = self.carry_out(call)
        except Cancelled as why:
            return ToolEffect(str(why), failed=True)
        if effect.draft and call.name.strip() in schemas.LONG_TOOLS:
            news = say("now_the_draft", label=self._context.new_label(effect.draft))
            effect = replace(effect, text=f"{effect.text}\n{news}")
        if effect.measured:
            effect = replace(effect, text=f"[{self._context.artifacts.next_measurement()}] {effect.text}")
        return effect

    def carry_out(self, call: ToolCall) -> ToolEffect:
        """The part of `use` that a job does in the background. Raises Cancelled."""
        effect = self._attempt(call)
        rules = (*effect.breaches, *(breach.rule for breach in self._context.breaches))
        return replace(effect, breaches=tuple(dict.fromkeys(rules)))

    def _attempt(self, call: ToolCall) -> ToolEffect:
        name = call.name.strip()
        if name not in self._tools:
            return ToolEffect(say("unknown_tool", name=name[:60], known=list(self._tools)), failed=True)
        try:
            arguments = self._tools[name].model_validate(call.arguments)
            if self._jobs and isinstance(arguments, schemas.LongArguments) and arguments.background:
                return self._jobs.start(self._context, call)
            effect = self._actions[name](arguments)
            if name == "experiment" and effect.draft:
                saved = self._redraft(effect.draft, has_new_arrays=True)
                effect = replace(effect, text=f"{effect.text}\n{saved.text}", draft=saved.draft)
        except ValidationError as error:
            known = list(self._tools[name].model_fields)
            return ToolEffect(say("bad_arguments", problems=error.errors()[:5], known=known), failed=True)
        except ToolError as error:
            return ToolEffect(str(error), failed=True)
        except HarnessError as error:
            return self._broken(error, f"The author's call to `{name}` failed. {error}")
        except (ArithmeticError, LookupError, MemoryError, RecursionError, TypeError, ValueError) as error:
            return self._broken(error, "".join(traceback.format_exception(error, limit=-3)))
        return effect

    def _broken(self, error: Exception, cause: str) -> ToolEffect:
        """Tell the user the cause, and the author only that its call failed, since the cause may name a yardstick.

        The call is stored, so raising would stop the line here on every resume.
        """
        self._context.run.progress.notice(cause)
        return ToolEffect(say("tool_broke", error=type(error).__name__), failed=True)

    def _with_source(self, source: str) -> Brain:
        return Brain(source.rstrip("\n") + "\n", self._context.draft.arrays)

    def _redraft(self, brain: Brain, has_new_arrays: bool = False) -> ToolEffect:
        context = self._context
        brain = without_networks(brain, outgrown := outgrown_networks(brain))
        found = context.inspect_as_the_gate_will(brain)
        label = context.new_label(brain)
        context.breaches.extend(found.breaches)
        saved = say("draft_saved", label=label, found=found, rules=context.guardrails, has_new_arrays=has_new_arrays)
        remarks = saved, say("networks_dropped", names=outgrown), _wrapping_hint(brain)
        return ToolEffect("\n".join(filter(None, remarks)), draft=brain)

    def _read(self, call: schemas.ReadBrainArguments) -> ToolEffect:
        source = self._context.readable(call.name).brain.source
        lines = io.StringIO(source).readlines()
        first, last = call.first_line, min(call.last_line or len(lines), len(lines))
        if (first, last) == (1, len(lines)):
            return ToolEffect(source)
        if first > last:
            raise ToolError(say("no_such_lines", total=len(lines)))
        part = "".join(lines[first - 1 : last]).removesuffix("\n")
        return ToolEffect(f"{part}\n{say('lines_shown', first=first, last=last, total=len(lines))}")

    def _edit(self, call: schemas.EditBrainArguments) -> ToolEffect:
        source, old, new = self._context.draft.source, call.old, call.new
        if old not in source and unescaped(old) in source:
            old, new = unescaped(old), unescaped(new)
        if source.count(old) != 1:
            raise ToolError(_mismatch(source, old))
        if unescaped(new) != new and is_escaped(source.replace(old, new)):
            new = unescaped(new)
        brain = self._with_source(source.replace(old, new))
        return self._redraft(brain) if call.check else ToolEffect(say("edited"), draft=brain)

    def _note(self, call: schemas.NoteArguments) -> ToolEffect:
        count = len(self._store.notes(self._version.line))
        if unknown := set(call.replaces) - {notebook.note_label(number) for number in range(count)}:
            raise ToolError(say("unknown_note", name=min(unknown)))
        said = call.model_dump(include={"kind", "evidence", "prediction", "replaces"})
        note = Note(version=self._version.number, text=call.hypothesis, measured=self._cited(call.cites), **said)
        return ToolEffect(say("noted", label=notebook.note_label(count)), note=note)

    def _search_notes(self, call: schemas.SearchNotesArguments) -> ToolEffect:
        entries = notebook.entries(self._store, self._version.line, for_author=True)
        found = notebook.search(entries, call.words) or notebook.search(entries, call.words, every_word=False)
        texts = [say("entry", entry=each, brief=False) for each in notebook.quoting_once(found[:MAX_FOUND])]
        sizes = list(itertools.accumulate(map(len, texts)))
        shown = texts[: max(bisect.bisect(sizes, limits.MAX_OUTPUT), 1)]
        return ToolEffect(say("found_notes", entries=shown, total=len(found)))

    def _submit(self, call: schemas.BlindSubmitArguments) -> ToolEffect:
        """Any brain may be submitted: the gate does the judging, and keeps its reasons."""
        said = call.model_dump(include={"saw", "changed", "predicts", "without_limits"})
        measured = self._cited(call.cites) if isinstance(call, schemas.SubmitArguments) else ()
        label = self._context.label(self._context.own("draft"))
        if measured and not any(re.search(rf"\b{label}\b", each) for each in measured):
            measured += (say("unmeasured", label=label),)
        submission = Submission(**said, predicted_gain=call.gain, measured=measured)
        changes = {"summary": submission.summary, "submission": submission, "proposed": "submitted"}
        return ToolEffect(say("submitted"), draft=self._context.draft, changes=dict(changes))

    def _cited(self, labels: Sequence[str]) -> tuple[str, ...]:
        known = self._context.artifacts.measurements()
        if not known.keys() >= set(labels):
            raise ToolError(say("unknown_measurement", known=list(known)[-MAX_CITATIONS_OFFERED:]))
        return tuple(f"{label}: {known[label]}" for label in dict.fromkeys(labels))


def _mismatch(source: str, old: str) -> str:
    """The reason why `old` does not occur exactly once in the source, with the line that shows it."""
    if count := source.count(old):
        places = itertools.islice(re.finditer(re.escape(old), source), MAX_FOUND)
        numbers = dict.fromkeys(source.count("\n", 0, place.start()) + 1 for place in places)
        return say("edit_repeated", count=count, numbers=list(numbers))
    lines = source.split("\n")
    exact, by_words = set(lines), {"".join(line.split()): line for line in lines}
    wanted = [line for line in old.split("\n") if line.strip()]
    # Only the first and last lines of a passage can be parts of the draft's lines.
    absent = [line for line in wanted[:1] if line not in source]
    absent += [line for line in wanted[1:-1] if line not in exact]
    absent += [line for line in wanted[-1:] if line not in source]
    line = absent[0] if absent else ""
    return say("edit_unmatched", line=line, similar=by_words.get("".join(line.split()), ""))


def _wrapping_hint(brain: Brain) -> str:
    """For source that does not parse, what is left in it of the way that it was sent, if anything."""
    try:
        _ = brain.tree
    except BadBrain as error:
        if not isinstance(error.__cause__, SyntaxError):
            return ""
        if wrapper := WRAPPER.search(brain.source):
            return say("stray_wrapper", number=brain.source.count("\n", 0, wrapper.start()) + 1, line=wrapper[0])
        if "\\n" in brain.source and "\n" not in brain.source.strip():
            return say("escaped_line_breaks")
    return ""
