"""The closed forms against the log evidence written out in full, and that against a posterior's own draws."""

import itertools

import numpy as np
import pytest

from hierviz import MNL
from hierviz.analysis.checking.agreement import agreement
from hierviz.analysis.checking.covariance import Covariance, FittedTree
from hierviz.analysis.checking.flat_fit import FlatFit
from hierviz.analysis.checking.groups import supports
from hierviz.analysis.checking.moves import Move, mend
from hierviz.analysis.checking.places import move_gains
from tests.helpers import FOUR_BY_FIVE, grouped_rows, tree_of

DEEP = tree_of("(((a,b)ab,(c,d,e)cde)g0,((f,g,h,i,j)g1)above,(k,l,m,n,o,unseen)g2,(p,q,r,s)g3,t)root;")


@pytest.fixture(scope="module")
def evidence():
    data = grouped_rows(300, n_features=40)  # more axes than levels
    return FlatFit(data.X, data.y, FOUR_BY_FIVE.leaves, 0).finish()


def in_full(evidence, sigma):
    curvature, total = evidence.root @ evidence.root.T, 0.0
    for potential, g in zip((evidence.root @ evidence.potentials).T, evidence.scatters[evidence.level_of], strict=True):
        narrowing = np.eye(len(sigma)) + g * sigma @ curvature
        total += potential @ np.linalg.solve(narrowing, sigma @ potential) - np.linalg.slogdet(narrowing)[1]
    return total / 2


def sigma_of(evidence, tree, of_groups, of_classes):
    paths = [set(tree.path(tree.index[name])[:-1] or [name]) for name in evidence.classes]
    return of_groups * np.array([[len(a & b) for b in paths] for a in paths]) + of_classes * np.eye(len(paths))


def test_the_score_is_the_best_evidence_for_the_tree_over_the_best_for_none(evidence):
    fitted, grid = FittedTree(evidence, DEEP), np.exp([-0.1, 0, 0.1])
    near = [
        in_full(evidence, sigma_of(evidence, DEEP, a * fitted.group_variance, b * fitted.class_variance))
        for a, b in itertools.product(grid, grid)
    ]
    flat = max(in_full(evidence, scale * np.eye(20)) for scale in evidence.variance * np.geomspace(0.3, 3, 200))
    assert np.argmax(near) == 4
    assert fitted.score == pytest.approx(near[4] - flat, abs=0.01)
    assert fitted.covariance.log_evidence == pytest.approx(near[4])


def test_every_move_gains_what_the_moved_tree_does(evidence):
    fitted = FittedTree(evidence, DEEP)
    gains, variances = move_gains(fitted), (fitted.group_variance, fitted.class_variance)
    sigma = sigma_of(evidence, DEEP, *variances)
    before, n_tried = in_full(evidence, sigma), 0
    for name, (column, to) in itertools.product(["a", "k", "t", "ab", "g1", "g3"], enumerate(DEEP.inner_nodes)):
        node = DEEP.index[name]
        if np.isnan(gains[node, column]):
            assert node in DEEP.path(to) or (name, to) == ("g1", 0)
            continue
        moved = sigma_of(evidence, mend(DEEP, [Move("move", (node,), to, 0.0)]).tree, *variances)
        own = fitted.members[:, node]
        width = np.diag(moved - sigma).dot(own) / own.sum() * np.outer(own, own)
        expected = in_full(evidence, moved) - before
        if width.sum() > 0:
            expected -= max(in_full(evidence, sigma + width) - before, 0)
        else:
            expected = min(expected, in_full(evidence, moved - width) - before)
        assert gains[node, column] == pytest.approx(expected, abs=1e-6)
        n_tried += 1
    assert n_tried > 35 and np.isnan(gains[DEEP.index["unseen"], 1])


def test_a_groups_support_compares_a_shared_branch_with_separate_ones(evidence):
    fitted, apart = FittedTree(evidence, FOUR_BY_FIVE), mend(FOUR_BY_FIVE, [Move("dissolve", (1,), 0, 0.0)]).tree
    variances = fitted.group_variance, fitted.class_variance
    shared, separate = (in_full(evidence, sigma_of(evidence, tree, *variances)) for tree in (FOUR_BY_FIVE, apart))
    assert supports(fitted)[1].evidence == pytest.approx(shared - separate)


def test_the_pair_gradient_is_the_slope_that_the_samplers_draws_give():
    """The flat model's log evidence has the slope (E[WWᵀ] / τ² − pI) / 2τ² for Σ."""
    data = grouped_rows(400, n_features=8)
    evidence = FlatFit(data.X, data.y, FOUR_BY_FIVE.leaves, 0).finish()
    sampled = MNL(FOUR_BY_FIVE, chains=2, draws=300, random_state=0).fit(data.X, data.y).fitted_
    draws = sampled.draws.weights[:, [FOUR_BY_FIVE.leaves.index(name) for name in evidence.classes], 1:]
    slope = np.einsum("dkj,dlj->kl", draws, draws) / len(draws) / evidence.variance**2 / 2
    pairs = np.triu_indices(20, 1)
    found = Covariance.flat(evidence).near(np.eye(20)).pair_gradient[pairs]
    assert np.sqrt(np.mean((found - slope[pairs]) ** 2)) < 0.2 * slope[pairs].std()


def test_the_p_value_is_that_of_every_shuffle():
    groups = np.repeat(np.eye(3), [3, 2, 2], axis=0)
    noise = np.random.default_rng(0).normal(size=(7, 7))
    pair_gradient = np.triu(noise + 0.5 * groups @ groups.T, 1)
    pair_gradient += pair_gradient.T
    pairs = np.triu_indices(7, 1)
    each = np.eye(7)[pairs[0]] + np.eye(7)[pairs[1]]
    residuals = pair_gradient[pairs] - each @ np.linalg.lstsq(each, pair_gradient[pairs])[0]
    orders = map(list, itertools.permutations(range(7)))
    statistics = np.array([(groups[order] @ groups[order].T)[pairs] @ residuals for order in orders]).round(9)
    exact, found = np.mean(statistics >= statistics[0]), agreement(pair_gradient, groups)
    assert found.p_value == pytest.approx(exact, abs=3 * np.sqrt(exact / 1000))
    assert found.least_p_value == pytest.approx(6 * 2 * 2 * 2 / 5040, abs=0.01)
