"""A fitted logit model: draws from its posterior, by name."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from scipy.stats import entropy

from hierviz.base.arrays import Array
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.fitted import Fitted
from hierviz.models.logit.basis import Curved, SparseSpan
from hierviz.models.logit.inference import Draws, Path
from hierviz.models.logit.mcmc.methods import Sampling, as_chain
from hierviz.models.logit.model import Logit
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.logit.predict import adapted, mean_probabilities
from hierviz.models.logit.priors import SharedPrior
from hierviz.models.logit.scales import Scales
from hierviz.models.logit.term_weights import factor_like_average, term_weights

LEAST_INFORMATION = 0.15
"""How far a simulation's best attainable log-probability should lie above that of the class frequencies."""


@dataclass(frozen=True, eq=False)
class Posterior(Fitted[LogitPlan]):
    has_draws = True

    chosen: Array | None = None
    """The draws that predictions average over, if not all."""

    @classmethod
    def known(cls, plan: LogitPlan, weights: Array, log_scales: Scales) -> Posterior:
        """Build a model from given parameters, such as a simulation's truth. `weights` may be several draws."""
        plan = plan if isinstance(plan.method, Sampling) else plan.with_settings(sampler="auto")
        return cls(plan, as_chain(weights, log_scales))

    @classmethod
    def from_prior(cls, plan: LogitPlan, fixed_taus: Array, rng: np.random.Generator) -> Posterior:
        """Draw a model, by default from `SharedPrior`. With no prior or τ given, redraw a hardly predictable one."""
        is_free = plan.estimator.prior is None and np.isnan(fixed_taus).all()
        plan = plan.with_settings(prior=plan.estimator.prior or SharedPrior())
        for _ in range(100):
            drawn = plan.model.draw_log_scales(1, rng).map(lambda draws: draws[0])
            log_scales = drawn._replace(tau=np.where(np.isnan(fixed_taus), drawn.tau, np.log(fixed_taus)))
            truth = cls.known(plan, plan.model.draw_weights(log_scales, rng), log_scales)
            if not is_free or _mutual_information(truth, rng) >= LEAST_INFORMATION:
                break
        return truth

    @property
    def model(self) -> Logit:
        return self.plan.model

    @cached_property
    def draws(self) -> Draws:
        return self.plan.method.draws(self.arrays)

    @property
    def path(self) -> Path:
        return self.plan.method.path(self.arrays)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return self.plan.method.diagnose(self.arrays)

    @property
    def taus(self) -> dict[str, Array]:
        """Return draws of each group's τ, shaped (chains, draws)."""
        draws = np.moveaxis(np.exp(self.draws.log_scales.tau), -1, 0)
        return dict(zip(self.structure.tau_names, draws, strict=True))

    @property
    def log_taus(self) -> Array:
        return self.draws.latest_log_scales.tau

    def draw_prior_log_taus(self, n: int, rng: np.random.Generator) -> Array:
        return self.model.draw_prior_log_taus(n, rng)

    @property
    def relevance(self) -> Array:
        """Return draws of each tree's share of the variance between classes, and last of the classes' own."""
        return self.structure.variance_shares(self.draws.latest_log_scales.tau)

    @cached_property
    def median_log_scales(self) -> Scales:
        return self.draws.latest_log_scales.map(lambda draws: np.median(draws, axis=0))

    @property
    def settings(self) -> dict[str, Any]:
        method = self.plan.method
        used = {name: value for name, value in self.plan.settings.items() if name not in method.ignores}
        return used | method.resolved(self.arrays)

    def is_repeatable(self, as_asked: LogitPlan, n_rows: int) -> bool:
        """A run from an earlier release had particles and no titles where a new fit would not."""
        return as_asked.uses_mode or not as_asked.suits_mode(n_rows, is_sparse=as_asked.encoder.is_sparse)

    @property
    def can_train_more(self) -> bool:
        return not self.is_approximate

    def class_coefficients(self, weights: Array | None = None) -> Array:
        """Return each leaf's intercept and coefficients, for features that are neither centred nor scaled.

        They are those that it predicts with, or those of any `weights`.
        """
        if weights is None and self._predicts_as_shared:
            return self._as_mean_for_each_term.class_coefficients()
        sums = self.structure.path_sums((self.draws.mean_weights if weights is None else weights).astype(float))
        flat, basis = sums.reshape(-1, sums.shape[-1]), self.plan.basis
        intercepts, slopes = flat[:, 0], self.slopes(flat[:, 1:])
        if isinstance(basis, Curved):  # the plane that meets the logits at the landmarks, on average
            intercepts = intercepts - slopes @ np.ravel(basis.landmarks.mean(axis=0))
        slopes = slopes / self.encoder.scale
        return np.column_stack([intercepts - slopes @ self.encoder.offset, slopes]).reshape(*sums.shape[:-1], -1)

    def slopes(self, weights: Array) -> Array:
        """Return the slopes for the encoded features, from rows of weights without their intercepts."""
        return weights if self.plan.basis is None else self.plan.basis.slopes(weights)

    def probabilities(self, features: Any) -> Array:
        if self._predicts_as_shared:
            return self._as_mean_for_each_term.probabilities(features)
        basis = self.plan.basis
        found = mean_probabilities(self.model, features if basis is None else basis(features), self._coefficients)
        if self.chosen is None and self.has_adaptive_temperature:
            return softmax(adapted(np.log(np.maximum(found.T, 1e-300))), axis=0).T
        return found

    @property
    def was_tempered_on_folds(self) -> bool:
        return self.plan.method.was_tempered_on_folds(self.arrays)

    @property
    def has_adaptive_temperature(self) -> bool:
        return self.plan.method.has_adaptive_temperature(self.arrays)

    @property
    def is_mode(self) -> bool:
        return self.is_approximate and self.plan.uses_mode

    @property
    def is_calibrated(self) -> bool:
        return self.is_mode

    @property
    def has_weight_draws(self) -> bool:
        return self.draws.n_weight_draws > 0

    def without_rows(self) -> Posterior:
        basis = self.plan.basis
        if isinstance(basis, Curved):
            return Posterior(replace(self.plan, basis=basis.with_made_up_landmarks()), self.arrays)
        return self._as_mean_for_each_term if isinstance(basis, SparseSpan) else self

    @property
    def changes_without_rows(self) -> bool:
        basis = self.plan.basis
        if isinstance(basis, Curved):
            return not basis.has_made_up_landmarks
        return isinstance(basis, SparseSpan) and not basis.predicts_as_shared

    @property
    def _predicts_as_shared(self) -> bool:
        """Return whether it predicts by term weights. A single draw, as for a picture, stays in the span."""
        return self.chosen is None and isinstance(self.plan.basis, SparseSpan) and self.plan.basis.predicts_as_shared

    @cached_property
    def _as_mean_for_each_term(self) -> Posterior:
        plan, span = replace(self.plan, basis=None, centre=None), self.plan.basis
        assert isinstance(span, SparseSpan)
        factor = self.draws.inverse_temperature or factor_like_average(self.model, span, self.draws)
        mean = term_weights(self.model, span, self._predicting_weights)
        return Posterior(plan, plan.method.with_mean_alone(self.arrays, mean, factor))

    @property
    def remarks(self) -> list[str]:
        plan, remarks = self.plan, []
        if plan.estimator.boundaries == "auto":
            remarks.append(f"Folds of the training rows chose {'curved' if plan.is_curved else 'straight'} boundaries.")
        if (gain := self.plan.method.gain_from_titles(self.arrays)) is not None:
            remarks.append(f"Centring the prior on the tree's titles changed the score by {gain:+.2f}, on folds.")
        elif plan.centre is not None:
            remarks.append("The prior is centred on the tree's titles.")
        if self.is_mode:
            tempered = ", at a temperature that folds chose" if self.was_tempered_on_folds else ""
            remarks.append(f"Probabilities come from the likeliest weights{tempered}.")
        elif self.was_tempered_on_folds or (self.draws.inverse_temperature and self.has_weight_draws):
            remarks.append(
                "On folds, the posterior's average was clearly too timid. So probabilities come from the mean weights, "
                f"at a temperature that folds chose.{'' if self.is_approximate else ' The draws are exact.'}"
            )
        elif self._predicts_as_shared or not self.has_weight_draws:
            remarks.append("On text and counts, probabilities come from the mean weights, and not from an average.")
        return remarks

    @property
    def predicts_by_mean(self) -> bool:
        return bool(self.draws.inverse_temperature) or self._predicts_as_shared

    @property
    def found_average_underconfident(self) -> bool:
        return self.predicts_by_mean and not self.is_mode

    def check_shapes(self) -> None:
        self.plan.method.check_shapes(self.arrays)
        if self.draws.mean_weights.shape != self.model.weights_shape:
            raise ValueError("the mean weights do not fit the tree and the features")

    def thinned(self, budget: int, fewest_draws: int = 8) -> Self:
        if self.predicts_by_mean:
            return self
        n_branches, n_columns = self.model.weights_shape
        return self._with_draws(self._spaced(max(budget // (n_branches * (n_columns + 30)), fewest_draws)))

    def single_draws(self, n: int) -> list[Self]:
        return [self._with_draws(draw) for draw in self._spaced(n)[:, None]]

    def one_draw(self, rng: np.random.Generator) -> Posterior:
        if not self.has_weight_draws:
            return self.known(self.plan, self.draws.mean_weights, self.median_log_scales)
        return self.known(self.plan, *self.plan.method.one_draw(self.arrays, rng))

    @property
    def _coefficients(self) -> Array:
        """Return the coefficients of the draws that predictions average over."""
        draws = self.draws
        if self.chosen is not None:
            return self.model.coefficients(draws.weights[self.chosen])
        return self._mean_coefficients if self.predicts_by_mean else self.model.coefficients(draws.weights)

    @cached_property
    def _mean_coefficients(self) -> Array:
        assert self.draws.inverse_temperature is not None
        return self.model.coefficients(self.draws.inverse_temperature * self._predicting_weights[None])

    @property
    def _predicting_weights(self) -> Array:
        return self.model.emphasised(self.draws.mean_weights, self.plan.method.emphasis(self.arrays))

    def _spaced(self, n: int) -> Array:
        """Return up to n of the draws in use, evenly spread."""
        in_use = np.arange(self.draws.n_weight_draws) if self.chosen is None else self.chosen
        return in_use[np.linspace(0, len(in_use) - 1, min(n, len(in_use))).astype(int)]

    def _with_draws(self, chosen: Array) -> Self:
        thinned = replace(self, chosen=chosen)
        vars(thinned)["draws"] = self.draws  # as `cached_property` would have it
        return thinned


def _mutual_information(truth: Posterior, rng: np.random.Generator) -> float:
    probabilities = truth.probabilities(truth.plan.draw_features(300, "normal", rng))
    return float(entropy(probabilities.mean(axis=0)) - entropy(probabilities, axis=1).mean())
