"""Finds settings that were written in a brief's prose, where they would silently not apply."""

import re
from collections.abc import Iterator, Mapping

from pydantic import ValidationError

from harness.validation import Frozen

NUMBER = r"[-+]?\$?\.?\d[\d.,:_e]*+"
WORD = r"[\w./:~-]++"
EMPHASIS = re.compile(r"""[*`"'“”‘’]|\b_++|(?<!_)_++\b|</?\w{1,6}>""")
LINE_MARKERS = re.compile(r"(?:[\s>#|+•{–—-]|\d++[.)]\s|\[[ xX]\]|<!--)*+")
AFTER_A_VALUE = re.compile(r"[|}]|\s(?:[#(]|-->|(?:usd|dollars?|minutes|lines)\W*+$)", re.IGNORECASE)
VALUE = re.compile(rf"{NUMBER}|{WORD}(?:,\s*+{WORD})*+")
TABLE_RULE = re.compile(r"[\s|:]*+-[\s|:-]*+")


class StraySettings:
    """A finder of settings in prose.

    `sections` gives the record for each section of the front matter, with "" for its top level.
    """

    def __init__(self, sections: Mapping[str, type[Frozen]]) -> None:
        self._sections = sections
        self._section_of = {key: name for name, record in sections.items() for key in record.model_fields}
        keys = "|".join([*sections[""].model_fields, *sections["guardrails"].model_fields])
        plateau_keys = "|".join(sections["plateau"].model_fields)
        loose_keys = rf"{keys.replace('_', '[-_ ]')}|budget|(?:plateau\.)?(?:{plateau_keys})"
        # These are never words of a sentence.
        compound = self._compound_keys = "|".join(key for key in self._section_of if "_" in key)
        self._as_in_yaml = re.compile(rf"\s*+({keys}) *+:")
        self._as_a_line = re.compile(
            rf"(?:guardrails\.)?({loose_keys})\b\s*+(?:[:：=|]|[–—-]?\s*+(?={NUMBER}))(.*)", re.IGNORECASE
        )
        self._in_a_line = re.compile(
            rf"""(?:\b(?={compound})|[`"'{{])({keys}|{compound})[`"'*]*+\s*+[:=][\s`"'*]*+"""
            rf"""({NUMBER}|\[[^\[\]]*+\]|{WORD}(?=[`"'*,;)}}]|\s*+$))"""
        )

    def find(self, lines: list[str], front: Frozen) -> Iterator[tuple[int, str]]:
        """The index and key of each line that reads as a setting, unless the front matter says the same."""
        in_python = False
        for index, line in enumerate(lines):
            if line.lstrip().startswith(("```", "~~~")):
                in_python = line.strip("`~ \t").lower().startswith("py")
            if found := self._as_in_yaml.match(line):
                yield index, found[1]
            for key, value in self._keys_and_values(line, lines[index + 1 : index + 3]):
                is_a_variable = in_python and "_" not in key
                if not is_a_variable and self._contradicts(front, key, value):
                    yield index, key

    def _keys_and_values(self, line: str, following: list[str]) -> Iterator[tuple[str, str]]:
        """Each key that the line names, with the text that may be its value."""
        statements = [_plain(line)]
        if len(following) == 2 and "|" in line and TABLE_RULE.fullmatch(following[0]):
            columns = zip(_plain(line).split("|"), _plain(following[1]).split("|"), strict=False)
            statements = [f"{heading.strip()}: {cell}" for heading, cell in columns if heading.strip()]
            if not all(
                map(self._as_a_line.match, statements)
            ):  # a table about something else may have a column of rivals
                statements = [each for each in (*statements, _plain(line)) if re.match(self._compound_keys, each)]
        for found in filter(None, map(self._as_a_line.match, statements)):
            key = re.sub("[- ]", "_", found[1].lower().removeprefix("plateau."))
            value = found[2].strip(" [") or _plain("".join(following[:1]))
            yield "budget_usd" if key == "budget" else key, value
        yield from self._in_a_line.findall(line)

    def _contradicts(self, front: Frozen, key: str, text: str) -> bool:
        """Whether the text is a value for the key, and not the one that applies."""
        value = AFTER_A_VALUE.split(EMPHASIS.sub("", text), maxsplit=1)[0].strip(" \t[],;")
        is_number = bool(re.match(NUMBER, value))
        if not VALUE.fullmatch(value) or (value.endswith(".") and not is_number and "_" not in key):
            return False
        section = self._section_of.get(key, "")
        try:
            readings = [
                self._sections[section].model_validate({key: each.rstrip(".")}) for each in (value, value.lower())
            ]
        except ValidationError:
            return is_number and "_" in key
        applied = getattr(getattr(front, section) if section else front, key)
        return all(getattr(reading, key) != applied for reading in readings)


def _plain(line: str) -> str:
    """The line without Markdown's emphasis, and without the bullet or other markers at its start."""
    return LINE_MARKERS.sub("", EMPHASIS.sub("", line), count=1)
