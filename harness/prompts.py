"""Renders the templates that hold every word a model reads."""

import functools
import re

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness import shipped


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(shipped.PROMPTS), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["inert"] = _inert
    return environment


def _inert(text: str) -> str:
    """One line of Markdown with no links, images or HTML."""
    return re.sub(r"[\\<\[]", r"\\\g<0>", " ".join(text.split()))


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values).strip()


def say(phrase: str, /, **values: object) -> str:
    """One macro of `phrases.j2`."""
    return str(getattr(_environment().get_template("phrases.j2").module, phrase)(**values)).strip()
