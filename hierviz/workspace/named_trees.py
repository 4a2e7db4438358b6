"""A workspace's named trees: the data's, and the kept ones. A fit can take any beside its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hierviz.base.errors import InputError
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.matching import Matching, on_classes
from hierviz.data.trees import further
from hierviz.data.trees.edits import same_groups, stamp
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.job import Job
from hierviz.models.catalogue import entry_named
from hierviz.workspace.inputs import Inputs
from hierviz.workspace.setup import Tree


@dataclass(frozen=True)
class FurtherTree:
    title: str
    hierarchy: Hierarchy
    """The tree as a fit receives it."""
    learnt_from: str | None
    """The digest of the training rows, if it has learnt from any."""
    edit_of: str
    """The key of the named tree that it was regrouped from, as in a `Tree`."""


def of_data(now: Inputs) -> dict[str, Hierarchy]:
    """Return all the data's trees by their keys, if they have several."""
    try:
        return now.memo.call(_of_data, now.source, now.matching)
    except InputError:
        return {}


def title_of(tree: Hierarchy) -> str:
    return further.title_of(tree, "The data's tree")


def kept_key(name: str) -> str:
    return f"kept {name}"


def offered(now: Inputs) -> dict[str, FurtherTree]:
    """Return the named trees that group the present classes, and not as the present tree does."""
    try:
        kept = {name: now.as_learnt_here(tree) for name, tree in now.setup.kept.items()}
        return now.memo.call(_offered, now.tree, of_data(now), kept)
    except InputError:
        return {}


def chosen(now: Inputs) -> dict[str, FurtherTree]:
    wanted = wanted_keys(now)
    return {key: tree for key, tree in offered(now).items() if key in wanted}


def wanted_keys(now: Inputs) -> list[str]:
    """Return the keys that the user chose or, failing that, those of the data's further trees."""
    return list(of_data(now))[1:] if now.setup.fit.also is None else list(now.setup.fit.also)


def by_key(now: Inputs) -> dict[str, Hierarchy]:
    return of_data(now) | {kept_key(name): tree.hierarchy for name, tree in now.setup.kept.items() if tree.hierarchy}


def keys_of_main(now: Inputs) -> list[str]:
    """Return the keys of the named trees that group the classes as the present tree does."""
    main = now.drawing.hierarchy
    return [key for key, tree in by_key(now).items() if main and _is_main(tree, main)]


def _is_main(tree: Hierarchy, main: Hierarchy) -> bool:
    return tree == main or (not further.fault(tree, main) and same_groups(further.completed(tree, main), main))


def for_model(now: Inputs, model: str) -> list[FurtherTree]:
    return list(chosen(now).values()) if entry_named(model).estimator.sums_groups else []


def provenance_of(trees: Iterable[FurtherTree]) -> dict[str, list[str]]:
    return {"further_trees": [stamp(tree.hierarchy) for tree in trees]}


def have_changed_since(now: Inputs, job: Job) -> bool:
    """Return whether any further tree that a job was given has since been changed or deleted."""
    theirs = set(job.provenance.get("further_trees", ()))
    return bool(theirs) and not theirs <= {stamp(tree.hierarchy) for tree in offered(now).values()}


def _of_data(source: Dataset, matching: Matching) -> dict[str, Hierarchy]:
    trees = on_classes((source.hierarchy, *source.also), source.hierarchy, matching) if source.also else ()
    return {f"data {title_of(tree)}": tree for tree in trees}


def _offered(main: Hierarchy, of_data: Mapping[str, Hierarchy], kept: Mapping[str, Tree]) -> dict[str, FurtherTree]:
    candidates = [(key, title_of(tree), Tree("data", tree)) for key, tree in of_data.items()]
    candidates += [(kept_key(name), name, tree) for name, tree in kept.items()]
    trees = {}
    for key, title, tree in candidates:
        own = tree.hierarchy
        if own and not further.fault(own, main) and not _is_main(own, main):
            learnt_from = tree.learnt_from if tree.is_learnt else None
            trees[key] = FurtherTree(title, further.named(own, title, main), learnt_from, tree.edit_of)
    return trees
