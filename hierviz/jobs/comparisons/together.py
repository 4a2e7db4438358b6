"""Do several trees help together, and does each add anything? All of them, against none and against all but one."""

from collections.abc import Sequence
from dataclasses import replace

from hierviz.base.errors import InputError, listing
from hierviz.data.trees import further
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.comparisons.study import Arm, Outcome, Study
from hierviz.models.catalogue import entry_named

ALL, ALL_SHUFFLED = "All trees together", "All trees shuffled"
OWN = 1
"""The position of the arm that has the main tree alone."""


def arms_for(own: Arm, also: Sequence[Hierarchy]) -> list[Arm]:
    """Return arms with all the trees, without each in turn, and all shuffled. `own` lacks a lone further tree."""
    if not also:
        return []
    if not (entry := entry_named(own.model)).estimator.sums_groups:
        raise InputError(f"{entry.title} needs one tree, so it cannot take further ones.")
    names = further.checked_names(further.as_trees(also), own.tree)
    trees = {name: further.named(tree, name, own.tree) for name, tree in zip(names, also, strict=True)}
    together = replace(own, name=ALL, also=tuple(trees.values()))
    title, flat = f"All but {listing([further.title_of(own.tree)])}", Hierarchy.flat(own.tree.leaves)
    arms = [together, replace(together, name=title, tree=flat, suggest=False, mend=False)]
    for left_out in names if len(names) > 1 else ():
        others = tuple(tree for name, tree in trees.items() if name != left_out)
        arms.append(replace(own, name=f"All but {listing([left_out])}", also=others))
    return [*arms, replace(together, name=ALL_SHUFFLED, shuffle=True)]


def joint(study: Study, by_arm: Sequence[Sequence[Outcome]]) -> tuple[Sequence[Outcome], Sequence[Outcome]] | None:
    """Return the outcomes with all the trees, and with all shuffled. None for a study that lacks either."""
    by_name = {arm.name: own for arm, own in zip(study.arms, by_arm, strict=True) if arm.also}
    return (by_name[ALL], by_name[ALL_SHUFFLED]) if ALL_SHUFFLED in by_name else None


def contrasts(
    study: Study, by_arm: Sequence[Sequence[Outcome]]
) -> dict[str, tuple[Sequence[Outcome], Sequence[Outcome]]]:
    """Return the outcomes with each tree and without it, by the tree's name."""
    if not (arms := [number for number, arm in enumerate(study.arms) if arm.also and not arm.shuffle]):
        return {}
    together, *without = arms
    names = map(further.title_of, (study.arms[together].tree, *study.arms[together].also))
    return {name: (by_arm[together], by_arm[arm]) for name, arm in zip(names, [*without, OWN], strict=False)}
