"""A run's answer as HTML, which the page and the report each give a style."""

from collections.abc import Mapping, Sequence
from html import escape

from hierviz.results.exports.answer import Headline


def opening(sentence: str, figures: Sequence[Headline]) -> str:
    return f'<p class="answer">{escape(sentence)}</p>{tiles(figures)}'


def tiles(figures: Sequence[Headline]) -> str:
    cells = (
        f'<div class="tile" title="{escape(meaning)}"><span>{escape(label)}</span><b>{escape(value)}</b>'
        f"<span>{escape(beside)}</span></div>"
        for label, value, beside, meaning in figures
    )
    return f'<div class="tiles">{"".join(cells)}</div>'


def lists(found: Mapping[str, Sequence[str]]) -> str:
    sections = (
        f'<h3 class="heading">{escape(title)}</h3><ul>{"".join(f"<li>{escape(line)}</li>" for line in lines)}</ul>'
        for title, lines in found.items()
    )
    return f'<div class="standouts">{"".join(sections)}</div>'
