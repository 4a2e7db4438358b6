"""The default prior. Both parts compare candidates away from any test rows. `benchmarks.features` tests the choice."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks import common
from hierviz import MNL, CorMNL, LevelPrior, SharedPrior, log_probability, simulate
from hierviz.data.tables.examples import EXAMPLES
from hierviz.models.logit.mcmc.samplers import AdaptiveHMC
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.logit.presets import paper_prior, with_ard
from hierviz.models.logit.scales import Scales

SIZES = {"glass": 100, "anuran": 50, "imclef07d": 200, "imclef07a": 200, "iras_lrs": 200}
SEEDS = range(5)


@dataclass(frozen=True)
class HalfNormal(SharedPrior):
    """Independent half-normal(1) priors on every τ, which can switch a node off."""

    def density(self, pairs):
        density = super().density(pairs)

        def with_tau(packed, value):
            return Scales.unpack(packed, density.n_taus)._replace(tau=np.full(density.n_taus, value)).pack()

        terms = {"slope": -1.0, "ceiling": 0.5, "precision": 0.0}
        return density._replace(shared=0.0, **{name: with_tau(getattr(density, name), terms[name]) for name in terms})


class HalfTSampler(AdaptiveHMC):
    """A half-t with 3 degrees of freedom is a half-normal whose precision is redrawn from a Gamma each iteration."""

    def longest_chunk(self, step):
        return 1

    def run(self, state, trace, kept, rng, cancel):
        ceiling, now = (
            Scales.unpack(packed, self.prior.n_taus) for packed in (self.prior.ceiling, state["log_scales"])
        )
        ceiling.tau[:] = rng.gamma(2, 2 / (3 + np.exp(2 * now.tau))) / 2
        return super().run(state, trace, kept, rng, cancel)


class HalfTPlan(LogitPlan):
    def training(self, rows):
        training = super().training(rows)
        training.sampler = HalfTSampler(**vars(training.sampler))
        return training


class HalfTCorMNL(CorMNL):
    plan_type = HalfTPlan


CANDIDATES = {
    "shared, with ceiling": (CorMNL, SharedPrior()),
    "shared, no ceiling": (CorMNL, replace(SharedPrior(), ceiling=None)),
    "shared, with ceiling and ARD": (CorMNL, with_ard(SharedPrior(), True)),
    "half-normal": (CorMNL, HalfNormal()),
    "half-t": (HalfTCorMNL, HalfNormal()),
    "paper, section 4": (CorMNL, paper_prior("section 4", flat=False)),
}


LEVELS = {"MNL": (MNL, None), "shared": (CorMNL, SharedPrior())}
LEVELS |= {f"upper = {upper}": (CorMNL, LevelPrior(upper=upper)) for upper in ((1, 1), (0.5, 1), (0.3, 1.5))}


def validation_sets(seed):
    tree, groups = common.even_tree(4, 5), {f"g{group}": 0.2 for group in range(4)}
    yield (
        "from corMNL",
        *common.first_rows(simulate(CorMNL(tree), 700, 10, 100 + seed, tau={"root": 1} | groups), 100, seed),
    )
    yield "from MNL", *common.first_rows(simulate(MNL(tree), 700, 10, 100 + seed, tau={"root": 1}), 100, seed)
    for name, data, n in (
        ("digits", EXAMPLES["digits"].load(), 100),
        ("penguins", EXAMPLES["penguins"].load(), 60),
        ("mice", common.table("mice_protein"), 100),
    ):
        yield name, *common.first_rows(data, n, 100 + seed)
    for name, n in SIZES.items():  # within the rows that `score` trains on
        yield name, *common.first_rows(common.first_rows(common.table(name), n, seed)[0], n * 7 // 10, seed)


def validate(candidates: dict, baseline: str, warmup: int) -> None:
    rows = []
    for seed in SEEDS:
        for name, train, test in validation_sets(seed):
            for candidate, (kind, prior) in candidates.items():
                model = kind(
                    train.hierarchy, prior=prior, chains=1, warmup=warmup, draws=2 * warmup, random_state=seed
                ).fit(train.X, train.y)
                rows.append(
                    (
                        candidate,
                        name,
                        log_probability(model, test.X, test.y),
                        model.fitted_.arrays["evaluations"].mean(),
                    )
                )
    frame = pd.DataFrame(rows, columns=["prior", "set", "score", "gradients"])
    scores = frame.pivot_table("score", "prior", "set", sort=False)
    scores = (scores - scores.loc[baseline]).assign(mean=lambda table: table.mean(axis=1)).round(3)
    scores["gradients a draw"] = frame.groupby("prior").gradients.mean().round()
    common.show(scores.reset_index(), f"Validation log-probability, less that of: {baseline}")


if __name__ == "__main__":
    common.chosen(
        {
            "choose": lambda: validate(CANDIDATES, "paper, section 4", 100),
            "levels": lambda: validate(LEVELS, "MNL", 80),
        }
    )
