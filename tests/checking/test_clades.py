"""The check on deep trees, and its reasons for saying nothing."""

import numpy as np
import pytest

from benchmarks.common import even_tree
from benchmarks.lda import pagel_world, random_binary_tree
from hierviz import Hierarchy, check_tree
from hierviz.analysis.checking.check import check_rows
from hierviz.analysis.checking.findings import Findings
from hierviz.data.trees.formats import newick
from hierviz.jobs.comparisons import checked
from tests.helpers import tree_of

NAMES = [f"c{k}" for k in range(60)]


def test_the_tribes_of_a_binary_phylogeny_are_supported_and_come_first():
    """Six clades of ten classes have long stems."""
    rng = np.random.default_rng(0)
    a, b, c, d, e, f = (
        f"{newick.write(random_binary_tree(NAMES[n::6], rng)).rpartition(')')[0]})tribe{n}:1.5" for n in range(6)
    )
    tree = tree_of(f"((({a},{b}):0.2,{c}):0.2,(({d},{e}):0.2,{f}):0.2);")
    X, y = pagel_world(tree, 1, 20, 8, rng)
    found = Findings.of(check_rows(tree, X, y, 0))
    tribes = [group["standing"] for group in found.groups if group["group"].startswith("tribe")]
    assert len(tribes) == 6 and tribes.count("supported") >= 3
    listed, folded = checked.support(found).rows, checked.folded(found).rows
    assert all(row["standing"].startswith(("supported", "contradicted")) for row in listed)
    assert len(listed) + len(folded) == 58 and "supported as a whole" in found.of_groups


@pytest.mark.slow
@pytest.mark.parametrize("n_classes", [12, 40])
def test_random_binary_trees_seldom_have_a_supported_clade(n_classes):
    rng, names, found = np.random.default_rng(0), NAMES[:n_classes], []
    for _ in range(30):
        X, y = pagel_world(Hierarchy.flat(names), 0, 10, 5, rng)
        groups = check_tree(random_binary_tree(names, rng), X, y, random_state=0).groups
        found.append("supported" in set(groups["standing"]))
    assert np.mean(found) <= 0.1


@pytest.mark.parametrize(
    ("size", "n_features", "rows_a_class", "reason"),
    [(2, 2, 200, "too few members to say"), (3, 1, 200, "too few features to say"), (6, 30, 1, "too few rows to say")],
)
def test_an_undecided_group_gets_the_true_reason(size, n_features, rows_a_class, reason):
    tree = even_tree(4, size)
    X, y = pagel_world(tree, 0.1, n_features, rows_a_class, np.random.default_rng(0))
    groups = check_tree(tree, X, y, random_state=0).groups
    assert set(groups["finding"][groups["standing"] == "undecided"]) == {reason}
