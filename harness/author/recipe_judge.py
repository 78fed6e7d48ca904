"""Has the run's API model judge a brief's prose for a prescribed design, once for each text."""

import re
from collections.abc import Iterator

import yaml

from harness import prompts
from harness.errors import BadInput
from harness.models.conversation import Conversation, Message, ToolSpec, Turn
from harness.models.model import Model
from harness.run.context import Run
from harness.run.limits import LimitReached
from ledger.budget import BudgetSpent
from sim.cache import digest_of

MIN_WORDS = 3  # so that "none" or "no recipe" is not taken for a quotation
ATTEMPTS = ("", ", again")  # each is a purpose of its own in the ledger


def question(prose: str, line: str, version: int) -> Conversation:
    words = yaml.safe_load(prompts.render("recipe_judge"))
    passage = {"passage": {"type": "string", "description": words["passage"]}}
    parameters = {"type": "object", "properties": passage, "required": ["passage"], "additionalProperties": False}
    return Conversation(
        line=line,
        version=version,
        stage="brief",
        purpose=f"recipe check {digest_of(prose)[:16]}",
        system=words["system"],
        tools=(ToolSpec.model_validate({"name": "verdict", "description": words["does"], "parameters": parameters}),),
        message=Message(text=prose),
    )


def refuse_a_recipe(run: Run, model: Model, prose: str) -> None:
    """Raises BadInput if the model finds a design in the prose."""
    passages = (_passage(turn, prose) for turn in _answers(run, model, question(prose, run.line.name, run.version)))
    passage = next((each for each in passages if each is not None), None)
    if passage is None:
        run.progress.notice(f"{model.name} gave no usable verdict on `no_recipe`, so only the fixed checks apply.")
    elif passage:
        raise BadInput(f'`guardrails.no_recipe` refuses "{passage}", as {model.name} finds a design in it. Remove it.')


def _answers(run: Run, model: Model, asked: Conversation) -> Iterator[Turn]:
    """Yields what any line has had from this model for this text, and then buys up to two more for this line."""
    book, metered = run.workspace.book, run.metered(model)
    purposes = [asked.purpose + attempt for attempt in ATTEMPTS]
    for purpose in purposes:
        yield from map(Turn.model_validate_json, book.responses_for(purpose, model.name))
    for purpose in purposes:
        if book.prompts_sent(asked.line, model.name, purpose, most=1):
            continue
        try:
            turn = run.ask(metered, asked.model_copy(update={"purpose": purpose}))
        except BudgetSpent as error:
            raise run.meter.out_of_money() from error
        if run.stalls.stop:
            raise LimitReached(run.stalls.stop)
        yield turn
        if turn.ending == "refused":  # the same words would be refused again
            return


def _passage(turn: Turn, prose: str) -> str | None:
    """Empty for a clean brief. None unless the answer is whole and its quotation is really there."""
    arguments = turn.calls[0].arguments if turn.calls and turn.ending == "complete" else None
    passage = (arguments or {}).get("passage")
    if not isinstance(passage, str):
        return None
    quoted = _words(passage)
    if not quoted:
        return ""
    is_quotation = len(quoted) >= MIN_WORDS and f" {' '.join(quoted)} " in f" {' '.join(_words(prose))} "
    return " ".join(passage.split()).strip('"') if is_quotation else None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
