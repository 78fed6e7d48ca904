"""Tells from a model's name whether it is an outside author: the relay, an MCP client or a command."""

from dataclasses import dataclass
from pathlib import Path

from harness.author.command.parsing import Command, parse_command
from harness.models.naming import relay_prices
from harness.workspace.folder import Workspace
from harness.workspace.records import COMMAND, OUTSIDE_AUTHORS
from ledger.prices import Prices


@dataclass(frozen=True)
class OutsideAuthor:
    name: str  # one of OUTSIDE_AUTHORS. It is all that is stored, since a command line can hold secrets
    prices: Prices  # for its estimated bill
    command: Command | None = None


def outside_author(workspace: Workspace, model: str | None, price: str | None = None) -> OutsideAuthor | None:
    """The outside author of this name, or None for any other model. Raises BadInput if it could not be used."""
    settings, name = workspace.settings, model or ""
    if table := settings.models.get(name):
        if not is_command(table.model):
            return None
        return _command_author(workspace, table.model, workspace.root, table.price if price is None else price)
    if is_command(name):
        return _command_author(workspace, name, Path(), price)
    return OutsideAuthor(name, relay_prices(settings, price)) if name in OUTSIDE_AUTHORS else None


def is_command(model: str) -> bool:
    return model.partition(":")[0] == COMMAND


def _command_author(workspace: Workspace, model: str, folder: Path, price: str | None) -> OutsideAuthor:
    command = parse_command(model.partition(":")[2], folder)
    return OutsideAuthor(COMMAND, relay_prices(workspace.settings, price), command)
