"""From a logit estimator's settings to its model and its method of inference."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.stats import entropy

from hierviz import limits
from hierviz.arguments import check_choice, check_number, check_whole
from hierviz.arrays import Array, Arrays
from hierviz.data.preprocessing import Preprocessor
from hierviz.machinery.training import Training
from hierviz.models.logit.inference import Method, Options
from hierviz.models.logit.mcmc.methods import Sampling, as_chain
from hierviz.models.logit.methods import METHODS
from hierviz.models.logit.model import Logit
from hierviz.models.logit.posterior import Posterior
from hierviz.models.logit.scales import Scales
from hierviz.models.plan import Plan, TrainingSet

if TYPE_CHECKING:
    from hierviz.models.logit.estimators import LogitEstimator

LEAST_INFORMATION = 0.15
"""How far a simulation's best attainable log-probability should lie above that of the class frequencies."""


class LogitPlan(Plan["LogitEstimator"]):
    simulates = True

    @classmethod
    def learn_encoder(cls, estimator: LogitEstimator, X: Any, row_weights: Array | None) -> Preprocessor:
        return Preprocessor.learn(X, "standard" if estimator.standardize else "none", row_weights)

    @cached_property
    def model(self) -> Logit:
        return self.estimator.model(self.n_features)

    @cached_property
    def method(self) -> Method:
        asked = self.estimator
        check_choice("sampler", asked.sampler, METHODS)
        options = Options(
            bool(asked.standardize),
            check_whole("chains", asked.chains, 1, 64),
            check_whole("warmup", asked.warmup, 0),
            None if asked.draws is None else check_whole("draws", asked.draws, 1),
            check_number("step_size", asked.step_size),
            check_whole("leapfrog_steps", asked.leapfrog_steps, 1),
            self.seed,
        )
        return METHODS[asked.sampler](self.model, options)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"prior": self.model.prior}

    @property
    def is_approximate(self) -> bool:
        return not self.method.is_exact

    @property
    def exact_estimator(self) -> LogitEstimator:
        return (self.with_settings(sampler="auto") if self.is_approximate else self).estimator

    @property
    def variant(self) -> str:
        return " with ARD" if self.model.has_ard else ""

    def working_bytes(self, n_rows: int) -> int:
        return self.method.working_bytes(n_rows)

    def training(self, rows: TrainingSet) -> Training:
        return self.method.training(rows)

    def fitted(self, arrays: Arrays) -> Posterior:
        return Posterior(self, arrays)

    def preview(self, n_rows: int) -> LogitPlan | None:
        quick = self.with_settings(sampler="quick", draws=None)
        memory = self.memory - self.working_bytes(n_rows) + quick.working_bytes(n_rows)
        return replace(quick, memory=memory) if self.method.is_exact and memory <= limits.fit_bytes() else None

    def with_settings(self, **settings: Any) -> LogitPlan:
        return replace(self, estimator=self.estimator.unfitted().set_params(**settings))

    def with_parameters(self, weights: Array, log_scales: Scales) -> Posterior:
        """A model whose parameters are known, such as the truth of a simulation. `weights` may be several draws."""
        plan = self if isinstance(self.method, Sampling) else self.with_settings(sampler="auto")
        return plan.fitted(as_chain(weights, log_scales))

    def draw_truth(self, fixed_taus: Array, rng: np.random.Generator) -> Posterior:
        """With no prior and no τ given, it draws again while the classes would be hardly predictable."""
        is_free = self.estimator.prior is None and np.isnan(fixed_taus).all()
        for _ in range(100):
            drawn = self.model.draw_log_scales(1, rng).map(lambda draws: draws[0])
            log_scales = drawn._replace(tau=np.where(np.isnan(fixed_taus), drawn.tau, np.log(fixed_taus)))
            truth = self.with_parameters(self.model.draw_weights(log_scales, rng), log_scales)
            if not is_free or _information(truth, rng) >= LEAST_INFORMATION:
                break
        return truth


def _information(truth: Posterior, rng: np.random.Generator) -> float:
    chances = truth.probabilities(truth.plan.draw_features(300, "normal", rng))
    return float(entropy(chances.mean(axis=0)) - entropy(chances, axis=1).mean())
