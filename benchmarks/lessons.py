"""Whether each lesson's claims hold at other seeds than the one that it ships with. Name lessons to run only those."""

import sys
from dataclasses import replace

from benchmarks import common
from hierviz.jobs.runner import Runner
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.playground.pool import Pool
from hierviz.teaching.playground.scenario import Scenario
from hierviz.teaching.playground.stage import Stage

SEEDS = range(1, 26)
"""The scenarios were designed on seeds from 100 up."""


def shown(state, stage, *, with_repeats=False):
    """What a page would show once its fits have ended."""
    return stage.final_results(state, with_repeats=with_repeats) if isinstance(state, Scenario) else state


def carried_out(step, stages, seed=None):
    """What is shown at a step's start, and once its exercise is done."""
    start = step.start if seed is None else replace(step.start, seed=seed)
    before = shown(start, stages[0], with_repeats="samples" in step.pictures)
    return before, shown(step.exercise.goal(before), stages[1]) if step.exercise else before


def table(keys, seeds):
    runner = Runner()
    pool = Pool(runner)
    stages = [Stage(runner, name, pool) for name in ("before", "now")]
    for key in keys:
        steps = LESSONS[key].steps
        held = [[bool(step.holds(*carried_out(step, stages, seed))) for step in steps] for seed in seeds]
        yield {
            "lesson": key,
            "seeds at which each step holds": ", ".join(str(sum(own)) for own in zip(*held, strict=True)),
        }


if __name__ == "__main__":
    common.show(table(sys.argv[1:] or LESSONS, SEEDS), f"Of {len(SEEDS)} seeds")
