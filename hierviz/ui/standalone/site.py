"""The course as a static site: a page for each lesson, the Playground, and a list of them."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from html import escape
from itertools import zip_longest
from pathlib import Path
from string import Template

from hierviz.jobs.runner import Runner
from hierviz.results.exports import markup
from hierviz.teaching.lessons.lesson import Lesson, Viewing
from hierviz.teaching.playground.pool import Pool
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.stage import Stage
from hierviz.ui.standalone.page import lesson_page, playground_page, styles

INDEX, PLAYGROUND = "index.html", "playground.html"
MARK = '<meta name="generator" content="hierviz">'
"""Every page has this near its top, so that it can be told from a file of someone's own."""


def pages(lessons: Mapping[str, Lesson]) -> Iterator[tuple[str, Callable[[], str]]]:
    """Yield each file's name, and what writes it."""
    runner = Runner()
    new_stage, files = partial(Stage, runner, "", Pool(runner)), [f"{name}.html" for name in lessons]
    for file, lesson, following in zip_longest(files, lessons.values(), files[1:]):
        yield file, partial(lesson_page, lesson, new_stage, {"index": INDEX, "next": following or INDEX})
    yield PLAYGROUND, partial(playground_page, Scenario(), "pooling", Viewing(), new_stage)
    yield INDEX, partial(_index, dict(zip(files, lessons.values(), strict=True)))


def _index(lessons: Mapping[str, Lesson]) -> str:
    cards = [(file, f"{n}. {lesson.title}", lesson.summary) for n, (file, lesson) in enumerate(lessons.items(), 1)]
    cards.append((PLAYGROUND, "The Playground", "Drag τ, and click a class."))
    links = (f'<a href="{escape(file)}">{markup.heading(title, summary)}</a>' for file, title, summary in cards)
    template = Template(Path(__file__).with_name(INDEX).read_text(encoding="utf-8"))
    return template.substitute(styles=styles(), links="".join(links))
