"""The three samplers as methods of inference. They share the layout of their results, which `chains.py` gives."""

from abc import abstractmethod
from dataclasses import replace
from functools import cache, partial

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.logit.inference import Draws, Method, Path, stored_inverse_temperature, stored_mean
from hierviz.models.logit.mcmc.chains import MOST_DRAWS, Chains, measure_chains
from hierviz.models.logit.mcmc.convergence import judge
from hierviz.models.logit.mcmc.design import Design, build_design
from hierviz.models.logit.mcmc.paper_samplers import PaperTuning
from hierviz.models.logit.mcmc.samplers import WINDOW_VALUES, AdaptiveHMC, PaperSampler, Sampler
from hierviz.models.logit.priors import SharedPrior
from hierviz.models.logit.rotation import principal_axes
from hierviz.models.logit.scales import Scales
from hierviz.models.logit.tempering import choose_tempering
from hierviz.models.plan import TrainingSet

MOST_FEATURES_TO_ROTATE = 1_000
USUAL_WARMUP = 250
TRIAL_ITERATIONS = 80


class Sampling(Method):
    is_exact = True

    @abstractmethod
    def sampler(self, design: Design) -> Sampler: ...

    @property
    def rotates_features(self) -> bool:
        return False

    @property
    def capacity(self) -> int:
        """Return the most whole draws that one chain keeps. Scales and the log-likelihood are never thinned."""
        return max(self.most_draws // self.options.chains, 4)

    def working_bytes(self, n_rows: int) -> int:
        model, chains = self.model, self.options.chains
        n_branches, n_columns = model.weights_shape
        n_weights = n_branches * n_columns
        node_copies = 4 * n_rows * n_columns * (model.structure.tree.height - 1) if model.nested else 0
        window = 4 * min(100 * n_weights, max(WINDOW_VALUES, 20 * n_weights)) * (2 * chains + 20)
        traces = 16 * chains * (self.options.warmup + (self.options.draws or MOST_DRAWS)) * (model.n_scales + 3)
        return node_copies + traces + max(window, 12 * n_weights * chains * self.capacity)

    def training(self, rows: TrainingSet) -> Chains:
        axes = principal_axes(rows.features) if self.rotates_features else None
        design = build_design(self.model if axes is None else self.model.rotated(axes), rows, axes)
        chains = Chains(self.model, design, self.sampler(design), self.options, self.capacity, axes)
        if self.options.may_temper:
            chains.tempering = cache(partial(self._tempering, rows))
        return chains

    def _tempering(self, rows: TrainingSet) -> Arrays:
        warmup = min(self.options.warmup, TRIAL_ITERATIONS)
        options = replace(self.options, chains=1, warmup=warmup, draws=TRIAL_ITERATIONS, may_temper=False)
        brief = replace(self, options=options)

        def fit(some: TrainingSet) -> tuple[Array, Array]:
            draws = brief.draws(brief.training(some).finish())
            return draws.mean_weights, draws.weights

        return choose_tempering(self.model, rows, fit, options.seed, may_adapt=not self.model.nested)

    def draws(self, results: Arrays) -> Draws:
        """Name the draws in some results. During warm-up, the latest half of it stands in for the scales."""
        weights, trace, warmup = results["weights"], results["log_scales"], int(results["warmup"])
        weights = weights.reshape(-1, *weights.shape[2:])
        latest = trace[:, warmup if trace.shape[1] > warmup + 10 else trace.shape[1] // 2 :]
        mean = weights.mean(axis=0) if len(weights) else stored_mean(results)
        scales = self.model.unpack_scales(trace[:, warmup:]), self.model.unpack_scales(np.concatenate(list(latest)))
        return Draws(len(weights), partial(np.asarray, weights), mean, *scales, stored_inverse_temperature(results))

    def path(self, results: Arrays) -> Path:
        log_scales, warmup = self.model.unpack_scales(results["log_scales"]), int(results["warmup"])
        return Path(log_scales, results["log_likelihood"], "training log-likelihood", warmup)

    def diagnose(self, results: Arrays) -> Diagnostics:
        mixing = measure_chains(self.model, results, int(results["warmup"]))
        return judge(mixing, self.options.chains, " ".join(self.advice()))

    def advice(self) -> list[str]:
        """Return what to try if chains stick or diverge. It names nothing that is in use already."""
        prior, usual = self.model.prior, SharedPrior()
        advice = [] if self.options.standardize else ["Standardise the features."]
        if prior.tau != usual.tau or getattr(prior, "ceiling", None) != usual.ceiling:
            advice.append("Choose the default prior, whose tail is light.")
        return advice

    def check_shapes(self, results: Arrays) -> None:
        iterations = results["log_likelihood"].shape
        found = (results["weights"].shape[2:], results["log_scales"].shape, results["diverged"].shape)
        if found != (self.model.weights_shape, (*iterations, self.model.n_scales), iterations):
            raise ValueError("the draws do not fit the tree and the features")

    def one_draw(self, results: Arrays, rng: np.random.Generator) -> tuple[Array, Scales]:
        chain, kept = (int(rng.integers(size)) for size in results["weights"].shape[:2])
        return results["weights"][chain, kept], self.model.unpack_scales(
            results["log_scales"][chain, results["kept"][kept]]
        )

    def resolved(self, results: Arrays) -> dict[str, int]:
        n_draws = results["diverged"].shape[1] - int(results["warmup"])
        return {"draws": n_draws} if n_draws > 0 else {}

    def draws_with_weights(self, results: Arrays) -> Array:
        return results["kept"] - int(results["warmup"])

    def statistics(self, results: Arrays) -> Arrays:
        warmup = int(results["warmup"])
        return {
            "diverging": results["diverged"][:, warmup:].astype(bool),
            "training_log_likelihood": results["log_likelihood"][:, warmup:],
        }


class SelfTuningHMC(Sampling):
    @property
    def rotates_features(self) -> bool:
        """Rotate them if there is no ARD: the prior is then isotropic, so uncorrelated features come free."""
        return not self.model.has_ard and self.model.n_features <= MOST_FEATURES_TO_ROTATE

    def sampler(self, design: Design) -> Sampler:
        return AdaptiveHMC(design, self.model.scale_prior, self.options.warmup, not self.rotates_features)

    def advice(self) -> list[str]:
        longer = max(4 * self.options.warmup, USUAL_WARMUP)
        return [*super().advice(), f"Lengthen the warm-up to {longer:,}."]


class SliceSampling(Sampling):
    def sampler(self, design: Design) -> Sampler:
        return PaperSampler(design, self.model.scale_prior, PaperTuning(slices=True))

    def advice(self) -> list[str]:
        return [*super().advice(), "Use the self-tuning sampler."]


class FixedStepHMC(Sampling):
    def sampler(self, design: Design) -> Sampler:
        tuning = PaperTuning(slices=False, step_size=self.options.step_size, leapfrog_steps=self.options.leapfrog_steps)
        return PaperSampler(design, self.model.scale_prior, tuning)

    def advice(self) -> list[str]:
        shorter = f"Lower the step size to {self.options.step_size / 5:.2g}, or use the self-tuning sampler."
        return [shorter, *super().advice()]


def as_chain(weights: Array, log_scales: Scales) -> Arrays:
    """Return known scales, and one or more draws of the weights, as the results of one chain."""
    draws = weights.reshape(1, -1, *weights.shape[-2:]).astype(np.float32)
    return {
        "log_scales": np.tile(log_scales.pack(), (*draws.shape[:2], 1)),
        "weights": draws,
        "kept": np.arange(draws.shape[1]),
        "log_likelihood": np.zeros(draws.shape[:2]),
        "diverged": np.zeros(draws.shape[:2], dtype=bool),
        "warmup": np.array(0),
    }
