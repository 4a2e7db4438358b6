"""The quick fit as a method of inference. `docs/quick-fit.md` says when to trust it.

A Gaussian with Kronecker-factored curvature stands in for the posterior of the weights. Alone it underestimates τ where
classes are nearly separable, so it serves to scale a few Langevin particles that follow the true posterior. Between
rounds each log τ takes a Newton step up the evidence, which is stochastic EM. Nothing is run to convergence. The draws
mix the last particles with the Gaussian's noise. Beyond about 8,000 rows, one point takes stochastic gradient steps.
"""

from functools import partial

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.notices import Notice, Remedy
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.logit.inference import KEPT_VALUES, Draws, Method, Path, stored_inverse_temperature, stored_mean
from hierviz.models.logit.quick.particles import count_batches, count_particles
from hierviz.models.logit.quick.training import AVERAGED_ROUNDS, QuickTraining, n_averaged
from hierviz.models.logit.scales import Scales
from hierviz.models.plan import TrainingSet

DRAWS = (50, 400)
_USE_THE_SAMPLER = {Remedy.SETTINGS: "For exact draws, run the sampler."}


class Approximation(Method):
    """What the two ways to make a quick fit share."""

    is_exact = False
    ignores = ("chains", "warmup", "step_size", "leapfrog_steps")

    def diagnose(self, results: Arrays) -> Diagnostics:
        if not results["has_settled"]:
            words = Notice("Approximate, and not settled: τ was still moving.", "warning", remedies=_USE_THE_SAMPLER)
            return Diagnostics(verdict=words, flaw="not settled", has_failed=True, predicts_well=False)
        words = Notice(
            "Approximate: a quick fit predicts much as the sampler does. With few rows its τ can be half or double "
            "the sampler's, so its intervals are wider.",
            remedies=_USE_THE_SAMPLER,
        )
        return Diagnostics(verdict=words)

    def one_draw(self, results: Arrays, rng: np.random.Generator) -> tuple[Array, Scales]:
        """Return one draw of the weights, and the scales' mode, at which it was drawn."""
        return rng.choice(self.draws(results).weights), self.model.unpack_scales(results["log_scales"].mean(axis=0))


class QuickFit(Approximation):
    @property
    def n_draws(self) -> int:
        """Return how many draws to make. It is an even number, as they come in antithetic pairs."""
        affordable = int(np.clip(KEPT_VALUES // np.prod(self.model.weights_shape), *DRAWS))
        return max(min(self.options.draws or affordable, affordable, self.most_draws) // 2 * 2, 2)

    def working_bytes(self, n_rows: int) -> int:
        structure, (n_branches, n_columns) = self.model.structure, self.model.weights_shape
        sizes = np.diff(structure.starts) if self.model.nested else np.array([len(structure.leaves)])
        factors = 160 * int(sizes @ sizes) + 48 * n_columns * min(n_rows, n_columns) * (1 + len(sizes) // 3)
        widest = int(sizes.max())
        batch = n_rows // count_batches(n_rows, widest) * (36 * widest * count_particles(n_rows) + 24 * n_columns)
        by_row = 48 * n_rows * (structure.tree.height if self.model.nested else 1)
        # The last rounds' particles are held twice as a round is added, and several times in float64 for the draws.
        particles = 48 * AVERAGED_ROUNDS * count_particles(n_rows) * int(sizes.sum()) * n_columns
        return factors + batch + by_row + particles + (12 * self.n_draws + 160) * n_branches * n_columns

    def training(self, rows: TrainingSet) -> QuickTraining:
        return QuickTraining(self.model, rows, self.n_draws, self.options.seed)

    def draws(self, results: Arrays) -> Draws:
        pooled = self.model.unpack_scales(results["log_scales"])
        by_chain = pooled.map(lambda draws: draws[None])
        weights, mean = results["weights"], stored_mean(results)
        inverse_temperature = stored_inverse_temperature(results)
        return Draws(len(weights), partial(np.asarray, weights), mean, by_chain, pooled, inverse_temperature)

    def path(self, results: Arrays) -> Path:
        objective = results["objective"]
        unused = len(objective) - n_averaged(len(objective))
        return Path(self.model.unpack_scales(results["trace"][None]), objective[None], "log evidence, roughly", unused)

    def check_shapes(self, results: Arrays) -> None:
        weights, scales = self.model.weights_shape, (self.model.n_scales,)
        found = [results[name].shape[1:] for name in ("weights", "log_scales", "trace", "objective")]
        if [*found, results["mean_weights"].shape] != [weights, scales, scales, (), weights]:
            raise ValueError("the draws do not fit the tree and the features")
