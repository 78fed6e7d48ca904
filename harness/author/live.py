"""Authors that are a model behind an API, or a model that a Python caller brings."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from harness.author.prompted import PromptedAuthor
from harness.author.recipe_judge import refuse_a_recipe
from harness.author.tool_loop import run_tool_loop
from harness.errors import BadInput
from harness.models.model import Model
from harness.models.naming import HOW_TO_NAME_A_MODEL, model_prices, open_model
from harness.run.author import Author, Propose
from harness.run.context import Run
from harness.settings import Settings
from harness.workspace.folder import Workspace
from ledger.prices import Prices


class LiveAuthor(PromptedAuthor):
    """An author that reads each cycle's prompts as they are written, and answers with tool calls."""

    is_live = True

    def replaced_by(self, model: Model) -> Author:
        return ModelAuthor(model)


@dataclass(frozen=True)
class ModelAuthor(LiveAuthor):
    """A model that is already open."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    @contextlib.contextmanager
    def open(self, workspace: Workspace, line: str) -> Iterator[Propose]:
        yield partial(run_tool_loop, model=self.model)

    def vet(self, run: Run, prose: str) -> None:
        # A model that no provider bills may have one context, and would then read the recipe that it was to judge.
        if not self.model.limits.billed_by_estimate:
            refuse_a_recipe(run, self.model, prose)


@dataclass(frozen=True)
class ApiAuthor(LiveAuthor):
    """A model that the user has named. It is opened when first needed, since a dry run has no key."""

    typed: str  # such as `anthropic:ID`, or a name from the settings
    settings: Settings
    base_url: str | None = None
    price: str | None = None

    @property
    def name(self) -> str:
        table = self.settings.models.get(self.typed)
        return table.model if table else self.typed

    @cached_property
    def _opened(self) -> ModelAuthor:
        return ModelAuthor(open_model(self.typed, self.settings, self.base_url, self.price))

    def open(self, workspace: Workspace, line: str) -> contextlib.AbstractContextManager[Propose]:
        return self._opened.open(workspace, line)

    def prices(self) -> Prices:
        return model_prices(self.typed, self.settings, self.price)

    def require_access(self) -> None:
        _ = self._opened

    def vet(self, run: Run, prose: str) -> None:
        self._opened.vet(run, prose)


class UnnamedAuthor(LiveAuthor):
    """Stands for a model that has not been chosen, so that a dry run can show the prompt."""

    name = "no model"

    def open(self, workspace: Workspace, line: str) -> contextlib.AbstractContextManager[Propose]:
        raise BadInput(f"No model is named. {HOW_TO_NAME_A_MODEL}")
