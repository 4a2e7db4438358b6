"""Simulation-based calibration (Talts and others, 2018): a truth from the prior ranks uniformly among the draws."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

from hierviz import MNL, CorMNL, GammaPrior, LevelPrior, SharedPrior, TreeMNL, log_probability, simulate
from hierviz.analysis.evaluation.shrinkage import prior_log_taus
from hierviz.models.logit.mcmc import methods
from tests.helpers import DIAMOND, tree_of

TREE = tree_of("((a,b,c)left,(d,e)right,f)root;")
ACROSS = tree_of("((a,d,f)odd,(b,e)even)parity;")
THIN, RANKS = 5, 39
GAMMA = GammaPrior((3, 1), [(3, 0.5), (2, 3)], ard=(4, 0.25))


def calibrate(kind, prior, n_fits=200, fitting_prior=None, tree=TREE):
    """For log τ₀, each log τ and the log-likelihood: the truth's ranks, and the widths of the 90% intervals."""
    ranks, widths = [], []
    for seed in range(n_fits):
        data = simulate(kind(tree, prior=prior), 40, 3, seed)
        if data.y.nunique() < 2:
            continue  # a choice by the data alone, which leaves the ranks uniform
        settings = {"standardize": False, "chains": 1, "warmup": 80, "draws": THIN * RANKS, "random_state": seed}
        model = kind(tree, prior=fitting_prior or prior, **settings).fit(data.X, data.y)
        features, classes = data.X.to_numpy(), [tree.leaves.index(label) for label in data.y]
        chosen = np.arange(0, THIN * RANKS, THIN)
        fits = [
            np.log(replace(model.fitted_, chosen=[i]).probabilities(features)[range(40), classes]).mean()
            for i in chosen
        ]
        draws = np.column_stack([*(np.log(scale[0, chosen]) for scale in (model.tau0_, *model.tau_.values())), fits])
        truth = [
            *(np.log(scale.item()) for scale in (data.truth.tau0_, *data.truth.tau_.values())),
            log_probability(data.truth, data.X, data.y),
        ]
        ranks.append((draws < truth).sum(axis=0))
        widths.append(np.ptp(np.quantile(draws, [0.05, 0.95], axis=0), axis=0))
    return np.array(ranks), np.array(widths)


def is_uniform(ranks):
    """For each quantity, at a level of one in a thousand."""
    return np.array([stats.chisquare(np.bincount(column // 5, minlength=8)).pvalue > 0.001 for column in ranks.T])


@pytest.mark.parametrize(
    ("kind", "prior", "tree"),
    [
        pytest.param(MNL, SharedPrior(), TREE, marks=pytest.mark.slow),
        pytest.param(TreeMNL, GAMMA, TREE, marks=pytest.mark.slow),
        (CorMNL, SharedPrior(), TREE),
        pytest.param(CorMNL, SharedPrior(ard=(1, 0.7)), TREE, marks=pytest.mark.slow),
        pytest.param(partial(CorMNL, also=[ACROSS]), LevelPrior(), TREE, marks=pytest.mark.slow),
        pytest.param(CorMNL, LevelPrior(), DIAMOND, marks=pytest.mark.slow),
    ],
)
def test_ranks_are_uniform_and_intervals_cover(kind, prior, tree):
    ranks, widths = calibrate(kind, prior, tree=tree)
    assert is_uniform(ranks).all()
    taus = ranks[:, 1:-1]
    assert ((taus >= 2) & (taus <= RANKS - 2)).mean() == pytest.approx(0.9, abs=3 * np.sqrt(0.09 / len(ranks)))
    prior_widths = np.ptp(np.quantile(prior_log_taus(kind(tree, prior=prior).model(0)), [0.05, 0.95], axis=0), axis=0)
    assert (widths[:, 1:-1].mean(axis=0) < prior_widths).all()


def test_it_fails_under_the_wrong_prior():
    ranks, _ = calibrate(CorMNL, GAMMA, 60, replace(GAMMA, tau=[(3, 0.5), (2, 12)]))
    assert not is_uniform(ranks)[2:4].any()


def test_it_fails_without_the_likelihood(monkeypatch):
    build = methods.build_design

    def without_rows(*args, **options):
        design = build(*args, **options)
        return design._replace(blocks=design.blocks[:0])

    monkeypatch.setattr(methods, "build_design", without_rows)
    uniform = is_uniform(calibrate(CorMNL, GAMMA, 60)[0])
    assert uniform[:-1].all()  # the prior alone ranks the parameters uniformly, which is why the likelihood is ranked
    assert not uniform[-1]
