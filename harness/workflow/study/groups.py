"""The lines that are to be compared: a study's own, or any that exist, after the fact."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.errors import BadInput
from harness.workflow.plateau_report import own_brief
from harness.workflow.study.arms import MAX_ARMS
from harness.workflow.study.store import Study, StudyStore
from harness.workspace.brief import LIMITS
from harness.workspace.brief_differences import differences, settings_of
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.records import COMMAND, Line
from harness.workspace.store import Store


@dataclass(frozen=True)
class Groups:
    """The lines of each arm, and their study if they have one."""

    lines: dict[str, Sequence[str]]  # by arm
    study: Study | None = None

    @classmethod
    def of(cls, study: Study) -> "Groups":
        return cls({arm.name: arm.lines for arm in study.arms}, study)

    @property
    def names(self) -> list[str]:
        return [line for lines in self.lines.values() for line in lines]

    def differences(self, store: Store) -> dict[str, list[list[Any]]]:
        """The keys on which the lines differed as they really ran, with the values that each arm's lines had."""
        names, found = self.names, {}
        settings = {line: _settings(store, line) for line in names}
        for arm in self.study.arms if self.study else ():
            for line in arm.lines:
                if settings[line]["model"] == COMMAND:  # only the study knows which command it was
                    settings[line]["model"] = arm.model
        for key, values in differences(list(settings.values())).items():
            by_line = dict(zip(names, values, strict=True))
            found[key] = [list(dict.fromkeys(by_line[line] for line in lines)) for lines in self.lines.values()]
        return found


def find_groups(workspace: Workspace, words: Sequence[str]) -> Groups:
    """The groups that these words name: a study, or each arm's lines, as `a,b` or a pattern such as `open-*`."""
    store, studies = workspace.store, StudyStore(workspace).studies()
    if len(words) == 1 and words[0] in studies:
        if missing := [line for arm in studies[words[0]].arms for line in arm.lines if line not in store.lines()]:
            raise BadInput(f"`{words[0]}` stopped before `{missing[0]}` began. Run its command again.")
        return Groups.of(studies[words[0]])
    if not 2 <= len(words) <= MAX_ARMS:
        known = f" The studies here are {', '.join(studies)}." if studies else ""
        raise BadInput(f"Name a study, or 2 to {MAX_ARMS} briefs or groups of lines.{known}")
    groups = [[line for each in word.split(",") if each.strip() for line in _named(store, each)] for word in words]
    if not all(groups):
        raise BadInput("Every arm needs a line.")
    _check_independent([line for group in groups for line in group], workspace)
    return Groups({word: [line.name for line in group] for word, group in zip(words, groups, strict=True)})


def _named(store: Store, pattern: str) -> list[Line]:
    lines = store.lines()
    return [lines[name] for name in fnmatch.filter(lines, pattern.strip())] or [store.line(pattern.strip())]


def _check_independent(lines: Sequence[Line], workspace: Workspace) -> None:
    store, lineages, seen = workspace.store, Lineages(workspace), dict[object, Line]()
    for line in lines:
        if (line.arena, line.role) != (lines[0].arena, lines[0].role):
            raise BadInput(f"`{line.name}` and `{lines[0].name}` play different arenas or roles.")
        twin = seen.setdefault((line.seed, *(each.brain for each in store.versions(line.name)[:2])), line)
        if lines.count(line) > 1 or (twin != line and (twin.replay or line.replay)):
            raise BadInput(f"`{line.name}` repeats `{twin.name}`, and one line cannot count twice.")
        ancestors = lineages.ancestor_lines(line.name)
        if shared := [each.name for each in lines if each.name in ancestors]:
            raise BadInput(f"`{line.name}` started from `{shared[0]}`, so the two are not independent.")


def _settings(store: Store, name: str) -> dict[str, Any]:
    line, versions = store.line(name), store.versions(name)
    model = line.written_by(versions)
    found = {"model": model or None, "starting brain": str(versions[0].brain)[:12]} | settings_of(own_brief(versions))
    limits = None if line.replay else versions[-1].limits  # a replay's were not its author's
    return found | (limits.model_dump() if limits else dict.fromkeys(LIMITS))
