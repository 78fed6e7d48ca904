"""Makes a study's arms from briefs, from `--vary` and from learners."""

import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import shipped
from harness.arenas.registry import arena_reference
from harness.author.choice import is_command
from harness.errors import BadInput, error_context, suggestion
from harness.models.naming import HOW_TO_NAME_A_MODEL
from harness.training.methods import METHODS, is_learner, parse, spelled
from harness.validation import validated
from harness.workflow.learner_plan import learners_brief
from harness.workflow.plan import read_other_brief
from harness.workflow.study.store import Arm
from harness.workspace.brief import Brief, locate_brief, parse_keys, read_brief
from harness.workspace.brief_differences import settings_of
from harness.workspace.recording import shipped_study
from harness.workspace.records import COMMAND
from sim.cache import digest_of

MAX_ARMS = 16
Seat = tuple[str | None, str | None]  # the arena and the role of learners that have no brief beside them
NEVER_VARIED = ("arena", "role", "yardsticks", "goal")
LISTED_MODEL = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,])+""")  # a comma inside quotes is part of a command


def variations(texts: Sequence[str]) -> dict[str, list[Any]]:
    """Parse each `KEY=A,B` of `--vary`, whose values are written as in a brief."""
    found: dict[str, list[Any]] = {}
    known = {"model", *settings_of(Brief(goal=""))} - {*NEVER_VARIED}
    for text in texts:
        key, _, listed = (part.strip() for part in text.partition("="))
        if key not in known:
            nested = [each for each in known if each.endswith(f".{key}")]
            raise BadInput(f"--vary cannot vary `{key}`. {suggestion(nested[0] if nested else key, known)}")
        if key in found:
            raise BadInput(f"--vary names `{key}` twice. List all of its values once.")
        keys: Any = {key: [each.strip() for each in LISTED_MODEL.findall(listed) if each.strip()]}
        found |= keys if key == "model" else parse_keys(f"{key}: [{' '.join(listed.split())}]", f"--vary {key}")
        if len(found[key]) < 2:
            raise BadInput(f"--vary needs two values or more, as in {key}=A,B.")
    return dict(sorted(found.items()))


def make_arms(
    files: Sequence[Path],
    learners: Sequence[str],
    seat: Seat,
    varied: Mapping[str, Sequence[Any]],
    model: str | None,
    root: Path,
) -> tuple[Arm, ...]:
    """Make an arm for each brief and each combination of the varied values, and one for each learner."""
    if files and any(seat):
        raise BadInput("--arena and --role are for learners alone. Beside a brief, they take the brief's.")
    if varied and not files:
        raise BadInput("--vary varies a brief. Give each learner its own options, as in: ppo ppo:reward=goals")
    if any(is_learner(each) for each in (model or "", *varied.get("model", ()))):
        raise BadInput("A learner is no model. Name it as an arm, as in: harness compare briefs/open.md ppo")
    count = len(files) * math.prod(map(len, varied.values())) + len(learners)
    if not 2 <= count <= MAX_ARMS:
        raise BadInput(f"A study has 2 to {MAX_ARMS} arms, and this has {count}. Each is a brief or a learner.")
    arms, taken = [], Counter[str]()
    for file, values in itertools.product(files, itertools.product(*varied.values())):
        path, setting = locate_brief(file, root), dict(zip(varied, values, strict=True))
        typed = setting.get("model", model)
        author, command = (_label(typed), typed) if typed and is_command(typed) else (typed, None)
        if "model" in setting:
            setting["model"] = author
        words = [f"{key.rpartition('.')[2]}={_written(value)}" for key, value in setting.items()]
        if len(files) + len(learners) > 1:
            words.insert(0, path.stem)
        setting.pop("model", None)
        brief = _with_settings(read_brief(path), setting)
        with error_context(path):
            other, seeds = read_other_brief(brief, root), () if author else _recorded_seeds(brief)
        name = _unused_name(" ".join(words), taken)
        arms.append(Arm(name=name, brief=brief, other_brief=other, model=author, command=command, recorded_seeds=seeds))
    return (*arms, *_learners_arms(learners, arms, seat, taken, root))


def _learners_arms(
    learners: Sequence[str], authored: Sequence[Arm], seat: Seat, taken: Counter[str], root: Path
) -> Iterator[Arm]:
    """The learners' arms.

    They play the first brief's game against its rivals, and what any brief seals is sealed from them.
    """
    briefs = [brief for arm in authored for brief in (arm.brief, arm.other_brief) if brief]
    sealed = sorted({name for brief in briefs for name in brief.guardrails.sealed})
    for word in learners:
        method, options = parse(word)
        spelling = spelled(method, options)
        first = briefs[0] if briefs else Brief(goal="", arena=seat[0] or METHODS[method].game, role=seat[1])
        brief = learners_brief(method, arena_reference(first.arena, root), first.role, first.rivals, first.yardsticks)
        name = _unused_name(spelling, taken)
        yield Arm(name=name, brief=_with_settings(brief, {"guardrails.sealed": sealed}), model=spelling)


def _unused_name(name: str, taken: Counter[str]) -> str:
    """The name, numbered from its second use on."""
    taken[name] += 1
    return f"{name} ({taken[name]})" if taken[name] > 1 else name


def _label(command: str) -> str:
    """A name that tells one command from another, and gives away nothing that is in it."""
    return f"{COMMAND}-{digest_of(command)[:6]}"


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")


def _with_settings(brief: Brief, setting: Mapping[str, Any]) -> Brief:
    keys = brief.model_dump()
    for key, value in setting.items():
        section, _, name = key.rpartition(".")
        (keys[section] if section else keys)[name] = value
    return validated(Brief, keys, "--vary")


def _recorded_seeds(brief: Brief) -> tuple[int, ...]:
    if not (recordings := shipped_study(brief)):
        studied = shipped.listed(shipped.STUDIED_BRIEFS)
        raise BadInput(f"It has no lines to replay. Only {studied} have, unchanged. {HOW_TO_NAME_A_MODEL}")
    return tuple(each.seed for each in recordings)
