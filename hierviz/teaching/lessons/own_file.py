"""A lecturer's lesson as a TOML file, which can be read and edited by hand. It holds nothing that runs."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import tomli_w

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.base.text import decode
from hierviz.teaching.lessons.lesson import Viewing
from hierviz.teaching.lessons.own import MOST_PICTURES, MOST_STEPS, PICTURES, OwnLesson, OwnStep
from hierviz.teaching.playground import link

MARK, VERSION = "hierviz_lesson", 3
END = "[end]"
"""A file's last line. The first part of a TOML file is often valid, and would pass for the whole."""
LARGEST = 5 * limits.MB
_LATEX = re.compile(r"\\(?=[bfrt][a-z]|nu\b)")
"""The backslash of a typed \\tau or \\beta, which TOML would read as a control character."""
_LONG_ESCAPES = {r"\b": r"\u0008", r"\f": r"\u000c", r"\r": r"\u000d"}
"""How real control characters are written, so that they are not taken for LaTeX."""
_OF_LESSON = {MARK: int, "title": str, "summary": str, "step": list, "tables": dict, "end": dict}
_OF_STEP = {
    "text": str,
    "pictures": list,
    "controls": list,
    "question": str,
    "answers": list,
    "right": int,
    "explanation": str,
    "pictures_before": list,
}
_OF_VIEWING = {name: type(default) for name, default in Viewing()._asdict().items()}
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


def write(lesson: OwnLesson) -> str:
    """Write a lesson. Tables of rows come last, and once each."""
    tables: dict[str, str] = {}
    steps = []
    for step in lesson.steps:
        query = link.to_query(step.scenario)
        if "table" in query:
            query["table"] = tables.setdefault(query["table"], f"rows-{len(tables) + 1}")
        fields = {name: getattr(step, name) for name in _OF_STEP} | step.viewing._asdict()
        steps.append({name: value for name, value in fields.items() if value} | {"playground": query})
    whole = {MARK: VERSION, "title": lesson.title, "summary": lesson.summary, "step": steps}
    named = {name: rows for rows, name in tables.items()}
    text = tomli_w.dumps(whole | ({"tables": named} if named else {}), multiline_strings=True)
    return re.sub(r"\\.", lambda escape: _LONG_ESCAPES.get(escape[0], escape[0]), text) + f"\n{END}\n"


def from_bytes(raw: bytes) -> OwnLesson:
    """Read a file from outside the workspace, which may have been edited by hand or have lost its end."""
    limits.check_size(len(raw), LARGEST, "The lesson")
    text = decode(raw)[0]
    if MARK in text and text.rstrip().splitlines()[-1].strip() != END:
        raise InputError(f"This lesson may be cut short: its last line must be “{END}”.")
    _parse(_LATEX.sub(r"\\q", text))  # no escape begins with q, so this is refused wherever escapes count
    return read(text)


@lru_cache(maxsize=64)
def read(text: str) -> OwnLesson:
    whole = _parse(text)
    if MARK not in whole:
        raise InputError(f"This is not a lesson's file, which begins with “{MARK} = {VERSION}”.")
    _check_kinds({MARK: whole[MARK]}, _OF_LESSON)
    if whole[MARK] != VERSION:
        raise InputError(f"This lesson is of version {whole[MARK]}, and this hierviz reads version {VERSION}.")
    _check_kinds(whole, _OF_LESSON)
    limits.check_count(len(whole.get("step", [])), MOST_STEPS, "The lesson", "steps")
    steps = []
    for number, fields in enumerate(whole.get("step", []), start=1):
        try:
            steps.append(_step(fields, whole.get("tables", {})))
        except InputError as error:
            raise InputError(f"Step {number}: {error}") from None
    lesson = OwnLesson(whole.get("title", ""), tuple(steps), whole.get("summary", ""))
    lesson.check()
    return lesson


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not a lesson's file, or it is damaged: {error}.") from None


def _step(fields: Any, tables: Mapping[str, Any]) -> OwnStep:
    if not isinstance(fields, dict) or "playground" not in fields or not fields.get("pictures"):
        raise InputError("It needs “pictures”, and a table “playground”.")
    _check_kinds(fields, _OF_STEP | _OF_VIEWING | {"playground": dict})
    query = {name: str(value) for name, value in fields["playground"].items()}
    if unknown := query.keys() - link.NAMES:
        raise InputError(f"The Playground has no {listing(sorted(unknown))}.")
    if "table" in query:
        if query["table"] not in tables:
            raise InputError(f"The file has no table of rows {listing([query['table']])}.")
        query["table"] = str(tables[query["table"]])
    scenario, out_of_range = link.from_query(query)
    if out_of_range:
        raise InputError(out_of_range[0].replace("The link's", "Its").replace("was held to", "is past"))

    values: dict[str, Any] = {name: fields[name] for name in _OF_STEP if name in fields}
    values |= {name: tuple(map(str, value)) for name, value in values.items() if isinstance(value, list)}
    viewing = Viewing(**{name: fields[name] for name in _OF_VIEWING if name in fields})
    step = OwnStep(replace(scenario, hidden=()), viewing=viewing, **values)
    step.check()
    _check_choices(step)
    return step


def _check_choices(step: OwnStep) -> None:
    for names in (step.pictures, step.pictures_before):
        _check_among(names, step.possible_pictures, "picture")
        if len(names) > MOST_PICTURES or len({PICTURES[name].kind for name in names}) < len(names):
            raise InputError(f"It can show up to {MOST_PICTURES} pictures, and no two of one kind.")
    _check_among(step.controls, step.possible_controls, "control")
    if len(set(step.controls)) < len(step.controls):
        raise InputError("It names a control twice.")
    if step.viewing.focus not in ("", *step.scenario.tree.names):
        raise InputError(f"Its tree has no {listing([step.viewing.focus])} to focus on.")


def _check_among(names: tuple[str, ...], possible: list[str], noun: str) -> None:
    if others := [name for name in names if name not in possible]:
        raise InputError(f"It cannot have the {noun} {listing(others)}. Choose from {listing(possible, 20)}.")


def _check_kinds(fields: Mapping[str, Any], kinds: Mapping[str, type]) -> None:
    for name, value in fields.items():
        if name not in kinds:
            raise InputError(f"{listing([name])} means nothing here. Choose from {listing(kinds, 20)}.")
        if type(value) is not kinds[name]:
            raise InputError(f"“{name}” must be {_KINDS[kinds[name]]}.")
