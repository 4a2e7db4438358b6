"""Words as HTML, to which the app, a report and an exported page each give a style. Users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from html import escape

from hierviz.base.notices import Kind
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


def hint(words: str) -> str:
    return f'<p class="hint">{escape(words)}</p>'


def heading(title: str, how_to_read: str = "") -> str:
    return f'<h3 class="heading">{escape(title)}</h3>{hint(how_to_read)}'


def notice(lines: Sequence[str], kind: Kind) -> str:
    body = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return f'<div class="notice {kind}" role="{"alert" if kind == "error" else "status"}">{body}</div>'


def prose(text: str) -> str:
    """Set a lesson's paragraphs. Words between pairs of asterisks are bold, and all else stays as it was typed."""
    paragraphs = (re.sub(r"\*\*(\S.*?)\*\*", r"<b>\1</b>", escape(part)) for part in re.split(r"\n\s*\n", text.strip()))
    return f'<div class="prose">{"".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)}</div>'
