"""corLDA against dense matrices and other programs, and what it promises a user."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.common import even_tree
from benchmarks.lda import pagel_world, random_binary_tree
from hierviz import LDA, CorLDA, InputError, log_probability, simulate
from hierviz.models.lda import tail
from hierviz.models.lda.conditioning import Conditioner
from hierviz.models.lda.imputation import Imputer
from hierviz.models.lda.model import MeanPrior, branch_lengths
from hierviz.models.lda.whitening import Scatter
from hierviz.models.structure import Structure
from tests.helpers import DIAMOND, FIGURE_2, RAGGED, SIDES, blobs, tree_of

DATED = tree_of("((a:1,b:2)ab:3,((c:0.5)only:0.5,(d:0,e:1.5)de:1)cde:2,f:4)root;")
STRUCTURES = {
    "flat": Structure.flat(RAGGED),
    "ragged": Structure.of(RAGGED),
    "dated": Structure.of(DATED),
    "two parents": Structure.of(DIAMOND),
    "two trees": Structure.of(RAGGED, (SIDES,)),
}


def prior_of(structure):
    return MeanPrior(structure, branch_lengths(structure))


def covariance(prior, variances):
    under = prior.structure.membership.toarray().astype(float)
    return (under * variances) @ under.T


def test_with_lengths_the_prior_is_pagels():
    brownian = np.diag([4, 5, 3, 3, 4.5, 4.0])
    brownian[0, 1], brownian[2, 3:5], brownian[3, 4] = 3, 2, 3
    between = np.triu(brownian, 1) + np.triu(brownian, 1).T
    prior, expected = prior_of(STRUCTURES["dated"]), np.diag(np.diag(brownian)) + 0.6 * between
    np.testing.assert_allclose(covariance(prior, prior.variances(0.6)), expected / np.diag(brownian).mean(), atol=1e-5)


def test_without_lengths_lambda_is_the_share_that_a_class_inherits():
    prior = prior_of(Structure.of(FIGURE_2))
    np.testing.assert_allclose(covariance(prior, prior.variances(0.6))[0], [1, 0.6, 0, 0])


@pytest.mark.parametrize("name", STRUCTURES)
@pytest.mark.parametrize("seed", range(3))
def test_the_posterior_and_the_evidence_are_those_of_dense_matrices(name, seed):
    """The dense side is kriging with an unknown mean, and the restricted likelihood."""
    structure, rng = STRUCTURES[name], np.random.default_rng(seed)
    prior, n_classes = prior_of(structure), len(structure.leaves)
    counts = rng.permutation([0, 1, 0.5, *rng.integers(0, 6, n_classes - 3)]).astype(float)
    means, spreads, seen = rng.normal(size=(n_classes, 3)), rng.lognormal(size=3), counts > 0
    variances = prior.scaled(prior.variances(rng.random()), 0.5 * rng.normal(size=structure.n_taus))
    found = Conditioner.of(structure, variances, counts)(means, spreads)
    under = structure.membership.toarray()[seen]
    for axis, spread in enumerate(spreads):
        between, y = spread * covariance(prior, variances), means[seen, axis]
        inverse = np.linalg.inv(between[np.ix_(seen, seen)] + np.diag(1 / counts[seen]))
        total, origin = inverse.sum(), inverse.sum(axis=0) @ y / inverse.sum()
        gains = between[:, seen] @ inverse
        doubt = np.diag(between - gains @ between[seen]) + np.square(1 - gains.sum(axis=1)) / total
        np.testing.assert_allclose(found.means[structure.leaves, axis], origin + gains @ (y - origin), atol=1e-8)
        np.testing.assert_allclose(found.variances[structure.leaves, axis], doubt, atol=1e-8)
        assert found.means[-1, axis] == pytest.approx(origin) or len(structure.links)

        restricted = np.linalg.slogdet(inverse)[1] - np.log(total) - (y - origin) @ inverse @ (y - origin)
        constant = counts[seen] @ np.square(y) - np.log(counts[seen]).sum()
        assert found.log_evidence[axis] == pytest.approx((restricted + constant) / 2)
        projected = inverse - np.outer(inverse.sum(axis=0), inverse.sum(axis=0)) / total
        np.testing.assert_allclose(found.slopes[:, axis], under.T @ projected @ y, atol=1e-8)
        np.testing.assert_allclose(found.precisions[:, axis], np.diag(under.T @ projected @ under), atol=1e-8)


@pytest.mark.parametrize("shape", [(40, 6), (8, 30)])
def test_whitening_inverts_the_shrunk_covariance(shape):
    residuals = np.random.default_rng(0).normal(size=shape) @ np.triu(np.ones((shape[1], shape[1])))
    sample = residuals.T @ residuals / len(residuals)
    whitening = Scatter.of(residuals, len(residuals), np.sqrt(np.diag(sample))).whitening(0.3)
    root = whitening(np.eye(shape[1]))
    product = root.T @ (0.7 * sample + 0.3 * np.diag(np.diag(sample))) @ root
    np.testing.assert_allclose(product / product[0, 0], np.eye(shape[1]), atol=1e-8)
    np.testing.assert_allclose(whitening.inverse(whitening(residuals)), residuals, atol=1e-8)


def test_whitening_gives_new_rows_a_variance_of_one():
    rows = np.random.default_rng(0).normal(size=(2_060, 50)) @ np.triu(np.ones((50, 50)))
    whitening = Scatter.of(rows[:60], 60, np.sqrt(np.square(rows[:60]).mean(axis=0))).whitening(0.01)
    assert np.square(whitening(rows[:60])).mean() < 0.6
    assert np.square(whitening(rows[60:])).mean() == pytest.approx(1, abs=0.15)


def test_the_tail_is_at_a_mode():
    rng = np.random.default_rng(0)
    densities, truth, weights = 4 * rng.normal(size=(200, 5)), rng.integers(5, size=200), rng.random(200)
    densities[np.arange(200), truth] += 5
    found, height = tail.fit_tail(densities, np.zeros(5), truth, weights)

    def posterior(logs):
        own = tail.Tail(*np.exp(logs)).log_probabilities(densities, np.zeros(5))[np.arange(200), truth]
        return weights @ own - np.square((logs - tail.PRIOR_MEANS) / tail.PRIOR_DEVIATIONS).sum() / 2

    assert posterior(np.log(found)) == pytest.approx(height)
    np.testing.assert_allclose(approx_fprime(np.log(found), posterior), 0, atol=0.3)
    np.testing.assert_allclose(tail.Tail().log_probabilities(densities, np.zeros(5)), log_softmax(densities, axis=1))


def test_with_many_rows_it_is_scikit_learns_lda():
    X, y = pagel_world(RAGGED, 0.5, 4, 1_500, np.random.default_rng(0))
    ours, theirs = CorLDA(RAGGED, random_state=0).fit(X, y), LinearDiscriminantAnalysis().fit(X, y)
    assert np.abs(ours.predict_proba(X) - theirs.predict_proba(X)).mean() < 0.01


@pytest.mark.parametrize("has_lengths", [True, False])
def test_the_interval_for_lambda_covers(has_lengths):
    rng, covered, widths = np.random.default_rng(0), [], []
    for pagel in np.tile([0, 0.3, 0.6, 0.9, 1], 16):
        tree = random_binary_tree([f"c{k}" for k in range(50)], rng) if has_lengths else even_tree(10, 5)
        low, high = CorLDA(tree, random_state=0).fit(*pagel_world(tree, pagel, 8, 3, rng)).lambda_interval_
        covered.append(low <= pagel <= high)
        widths.append(high - low)
    assert np.mean(covered) >= 0.9 and np.mean(widths) < 0.4


def test_a_class_without_rows_is_found_through_its_relatives_and_their_lengths():
    rng, scores = np.random.default_rng(0), []
    for _ in range(3):
        tree = random_binary_tree([f"c{k}" for k in range(80)], rng)
        X, y = pagel_world(tree, 1, 20, 6, rng)
        X += 3 * pd.DataFrame(X).groupby(y).transform("mean").to_numpy()
        is_train = np.arange(len(y)) % 6 < np.repeat(np.arange(80) % 4, 6)
        models = LDA(tree), CorLDA(tree, use_lengths=False), CorLDA(tree)
        fits = [model.set_params(random_state=0).fit(X[is_train], y[is_train]) for model in models]
        scores.append([log_probability(fit, X[~is_train], y[~is_train]) for fit in fits])
    flat, shape, lengths = np.mean(scores, axis=0)
    assert flat + 0.3 < shape < lengths


def test_each_node_learns_its_own_tau():
    tree = even_tree(3, 8)
    data = simulate(CorLDA(tree), 600, 12, 0, tau={"root": 1.0, "g0": 0.3, "g1": 1.0, "g2": 2.0})
    found = [np.median(CorLDA(tree, random_state=0).fit(data.X, data.y).tau_[f"g{n}"]) for n in range(3)]
    np.testing.assert_allclose(found, [0.3, 1, 2], rtol=0.35)


def test_a_useless_tree_gets_no_share():
    tree, rng = even_tree(8, 6), np.random.default_rng(0)
    across = tree_of("(" + ",".join(f"({','.join(f'c{g}.{k}' for g in range(8))})" for k in range(6)) + ")across;")
    model = CorLDA(tree, also=[across], random_state=0).fit(*pagel_world(tree, 0.7, 15, 4, rng))
    real, useless = model.relevance_
    assert real > 0.5 and useless < 0.1 and real + useless == pytest.approx(model.lambda_)


def test_a_weight_counts_as_copies_do():
    data, weights = blobs(RAGGED, 40), np.arange(40) % 3 + 1
    copies = data.take(np.repeat(np.arange(40), weights))
    weighted, copied = (
        CorLDA(RAGGED, random_state=0).fit(*arguments).fitted_.solution
        for arguments in ((data.X, data.y, weights), (copies.X, copies.y))
    )
    np.testing.assert_allclose(weighted.counts, copied.counts)
    np.testing.assert_allclose(weighted.scales.profile, copied.scales.profile, atol=1e-6)
    np.testing.assert_allclose(weighted.discriminant.whitening.deviations, copied.discriminant.whitening.deviations)


def test_an_empty_cell_gets_its_conditional_mean():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 5)) @ rng.normal(size=(5, 5))
    imputer, is_empty = (
        Imputer.learn(rows, np.zeros((500, 5), dtype=bool)),
        np.tile([True, False, True, False, False], (9, 1)),
    )
    whole = (np.eye(5) + imputer.loadings @ imputer.loadings.T) * np.outer(imputer.deviations, imputer.deviations)
    empty, centred = is_empty[0], rows[:9] - imputer.centre
    expected = centred[:, ~empty] @ np.linalg.solve(whole[np.ix_(~empty, ~empty)], whole[np.ix_(~empty, empty)])
    np.testing.assert_allclose(imputer(rows[:9], is_empty)[:, empty], imputer.centre[empty] + expected)


def test_empty_cells_cost_less_than_medians_would():
    rng, data = np.random.default_rng(0), blobs(RAGGED, 800, 10)
    X = data.X.add(20 * rng.normal(size=800), axis=0)  # a size that all the measurements share
    gaps = X.mask(rng.random(X.shape) < 0.1)
    whole, ours, medians = (
        CorLDA(RAGGED, random_state=0).fit(own[:200], data.y[:200]).score(own[200:], data.y[200:])
        for own in (X, gaps, gaps.fillna(gaps.median()))
    )
    assert whole - 0.03 < ours and medians + 0.05 < ours


def test_a_new_class_is_unlike_every_class_and_is_placed_in_its_group():
    full = even_tree(4, 6)
    data = simulate(CorLDA(full), 4_000, 12, 0, tau={"root": 4.0} | {f"g{n}": 1.5 for n in range(4)})
    known = tree_of("(" + ",".join(f"({','.join(f'c{g}.{k}' for k in range(5))})g{g}" for g in range(4)) + ")root;")
    is_new, is_train = ~data.y.isin(known.leaves), data.y.isin(known.leaves) & (data.y.index < 1_000)
    found = CorLDA(known, random_state=0).fit(data.X[is_train], data.y[is_train]).novelty(data.X)
    assert found["unlike every class"][~is_new & ~is_train].mean() < 0.04
    assert found["unlike every class"][is_new].mean() > 0.7
    assert (found["group if new"] == "g" + data.y.str[1])[is_new].mean() > 0.95


def test_rounding_and_empty_cells_make_no_strangers_and_a_faulty_row_is_placed_nowhere():
    """The features add up to 0, as aligned landmarks do."""
    data, rng = blobs(RAGGED, 1_600, 10), np.random.default_rng(0)
    X = data.X.sub(data.X.mean(axis=1), axis=0)
    model, new = CorLDA(RAGGED, random_state=0).fit(X[:800], data.y[:800]), X[800:]
    for rows in (new, new.round(1), new.mask(rng.random(new.shape) < 0.2)):
        assert model.novelty(rows)["unlike every class"].mean() < 0.04
    faulty = model.novelty(100 * new)
    assert (
        faulty["unlike every class"].all()
        and faulty["probability of that group"][faulty["group if new"] != "root"].max() < 0.7
    )


def test_a_simulation_from_a_fit_has_the_rows_means_and_covariance():
    X, y = pagel_world(FIGURE_2, 0.5, 3, 2_000, np.random.default_rng(0))
    again = simulate(CorLDA(FIGURE_2, random_state=0).fit(100 + X * [1, 10, 0.1], y), 8_000, random_state=0)
    ours, theirs = pd.DataFrame((again.X.to_numpy() - 100) / [1, 10, 0.1]).groupby(again.y), pd.DataFrame(X).groupby(y)
    np.testing.assert_allclose(ours.mean(), theirs.mean(), atol=0.2)
    np.testing.assert_allclose(ours.cov(), theirs.cov(), atol=0.15, rtol=0.15)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X[:4],
        lambda X: X[:2],
        lambda X: X * 0,
        lambda X: X * 1e12,
        lambda X: np.tile(X[:4], (5, 1)),
        lambda X: np.column_stack([X, X, np.ones(len(X)), np.arange(len(X)) % 4]),
        lambda X: np.random.default_rng(0).normal(size=(12, 3_000)),
        lambda X: sparse.csr_array(X * (X > 2)),
        lambda X: np.where(np.arange(len(X))[:, None] % 5, X, np.nan),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_tables_give_probabilities(change):
    X = change(blobs().X.to_numpy())
    model = CorLDA(FIGURE_2, random_state=0).fit(X, blobs().y[: X.shape[0]])
    chances = model.predict_proba(X)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert 0 <= model.lambda_ <= 1 and len(model.novelty(X)) == X.shape[0]


def test_with_one_row_a_class_it_is_neither_lost_nor_timid():
    data = blobs(even_tree(6, 5), 330, 20)
    model = CorLDA(data.hierarchy, random_state=0).fit(data.X[:30], data.y[:30])
    assert model.score(data.X[30:], data.y[30:]) > 0.95 and log_probability(model, data.X[30:], data.y[30:]) > -0.7


def test_lengths_that_some_branches_lack_are_left_out_with_a_word():
    tree = tree_of("((a:1,b:2):1,(c:1,d):1);")
    model = CorLDA(tree).fit(blobs().X, blobs().y).fitted_
    assert model.pagel_name == "λ" and "were not used" in model.remarks[0]


def test_words_are_refused_with_what_to_do():
    with pytest.raises(InputError, match=r"“note” is read as words\. Read the text by its meaning"):
        CorLDA(FIGURE_2, text=["note"]).fit(blobs().X.assign(note=["some words", "more words"] * 60), blobs().y)
