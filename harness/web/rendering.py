"""Renders a page as one file. Everything is escaped, and its policy lets no other script run and nothing load."""

import base64
import functools
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from harness.formatting import cpu_cost, dollars, footnotes, printable, token_cost, total_cost
from harness.web import markup

HERE = Path(__file__).parent
SIGNATURE = '<meta name="generator" content="brain-harness">'


@functools.cache
def asset(name: str) -> Markup:
    """The text of a script or a style sheet, to be put inline."""
    return Markup((HERE / "assets" / name).read_text())


@functools.cache
def _script_hash(name: str) -> str:
    return base64.b64encode(hashlib.sha256(asset(name).encode()).digest()).decode()


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"dollars": dollars, "markdown": markup.markdown}
    environment.filters |= {"total_cost": total_cost, "token_cost": token_cost, "cpu_cost": cpu_cost}
    environment.globals |= {"asset": asset, "script_hash": _script_hash, "signature": Markup(SIGNATURE)}
    environment.globals |= {"footnotes": footnotes}
    return environment


def render(template: str, /, **values: Any) -> str:
    return printable(_environment().get_template(f"{template}.html").render(values).replace("\r\n", "\n"))
