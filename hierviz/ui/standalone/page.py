"""One HTML file that holds its content, Plotly, and the app's own scripts and styles."""

import base64
import gzip
import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from hierviz.results.figures.library import LABELS_JS, PLOTLY_JS, THEME_JS
from hierviz.teaching.lessons.lesson import Lesson, Viewing
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.stage import Stage
from hierviz.ui.standalone import content

_HERE, _ASSETS = Path(__file__).parent, Path(__file__).parents[1] / "assets"
_IMPORT = re.compile(r'^(import .* from )"\./(?:figures/)?(\w+\.js)"', re.MULTILINE)
SHORTEST_SHARED = 40
"""A text of so many characters is stored once, wherever it recurs."""


def playground_page(scenario: Scenario, picture: str, viewing: Viewing, new_stage: Callable[[], Stage]) -> str:
    return _page(
        f"Playground: {scenario.tree.names[0]}", content.of_playground(scenario, picture, viewing, new_stage())
    )


def lesson_page(lesson: Lesson, new_stage: Callable[[], Stage], links: Mapping[str, str] | None = None) -> str:
    """Write a lesson. `links` are the addresses of the pages around it, under "index" and "next"."""
    return _page(lesson.title, content.of_lesson(lesson, (new_stage(), new_stage())) | {"links": dict(links or {})})


def styles() -> str:
    return "".join(map(_read, (_ASSETS / "page.css", _ASSETS / "stage.css", _HERE / "page.css")))


def _page(title: str, whole: content.Data) -> str:
    shadowed = {name: _read(_ASSETS / f"{name}.css") for name in ("tree_editor", "tau_slider")}
    return Template(_read(_HERE / "page.html")).substitute(
        title=escape(title),
        styles=styles(),
        modules=json.dumps({"imports": _modules(_HERE / "player.js")}),
        plotly=_packed_plotly(),
        content=_packed(json.dumps(_without_repeats(whole | {"styles": shadowed}), allow_nan=False)),
    )


def _modules(path: Path) -> dict[str, str]:
    """Return a script and all that it imports, each as an address that holds it, and so has no folder to look in."""
    source, of_figures = _read(path), {own.name: own for own in (LABELS_JS, THEME_JS)}
    modules = {path.name: "data:text/javascript;base64," + _base64(_IMPORT.sub(r'\1"\2"', source).encode())}
    for _, name in _IMPORT.findall(source):
        modules |= _modules(of_figures.get(name, _ASSETS / name))
    return modules


def _without_repeats(whole: content.Data) -> list[Any]:
    """List each distinct part once, after its own parts, for which it then has `[their place]`. The whole comes last.

    States differ in little, and lie too far apart for gzip to find that.
    """
    parts: list[Any] = []
    places: dict[str, int] = {}

    def stored(part: Any) -> Any:
        if isinstance(part, Mapping):
            part = {key: stored(value) for key, value in part.items()}
        elif isinstance(part, list | tuple):
            part = [stored(value) for value in part]
        elif not (isinstance(part, str) and len(part) >= SHORTEST_SHARED):
            return part
        place = places.setdefault(repr(part), len(parts))
        if place == len(parts):
            parts.append(part)
        return [place]

    stored(whole)
    return parts


@cache
def _packed_plotly() -> str:
    return _packed(_read(PLOTLY_JS))


def _packed(text: str) -> str:
    return _base64(gzip.compress(text.encode(), 6, mtime=0))


def _base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
