"""From a logit estimator's settings to its model and its method of inference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from hierviz.base import limits
from hierviz.base.arguments import check_choice, check_number, check_whole
from hierviz.base.arrays import Array
from hierviz.base.threads import single_threaded_blas
from hierviz.features.encoder import CELL_BYTES, Scaling
from hierviz.features.table import TableEncoder
from hierviz.models.logit.basis import (
    CURVED_LANDMARKS,
    STRAIGHT,
    Basis,
    Curved,
    DenseSpan,
    SparseSpan,
    count_straight,
    from_stored,
    is_wide,
)
from hierviz.models.logit.boundaries import (
    BOUNDARIES,
    LENGTHS,
    USUAL_LENGTH,
    clear_gain,
    mapped,
    mapped_rows,
    trial_scores,
)
from hierviz.models.logit.inference import Method, Options
from hierviz.models.logit.methods import METHODS
from hierviz.models.logit.mode.method import ModeFit, suits_mode
from hierviz.models.logit.model import Logit
from hierviz.models.logit.priors import SharedPrior
from hierviz.models.logit.titles import MOST_ROWS, Wording, learn_centre
from hierviz.models.plan import Advice, Plan, TrainingSet
from hierviz.models.specification import Specification
from hierviz.models.training import Training

SIMULATED_LANDMARKS = 200
TERM_WEIGHT_BYTES = 24


@dataclass(frozen=True, eq=False)
class LogitPlan(Plan):
    simulates = True

    basis: Basis | None = field(default=None, kw_only=True)
    """What the model sees in place of the encoded features, if anything."""
    planned_width: int = field(default=0, kw_only=True)
    """In a draft, the most features that the model may come to see. It is 0 once nothing is left to learn."""
    uses_mode: bool = field(default=False, kw_only=True)
    """Whether its quick fit finds the mode, and does not move particles."""
    centre: Array | None = field(default=None, kw_only=True)
    """The weights' prior means, if they come from the nodes' titles."""

    @classmethod
    def learn_encoder(cls, estimator: Specification, X: Any, row_weights: Array | None) -> TableEncoder:
        titles = [title for title in _wording(estimator).titles if title]
        scaling: Scaling = "standard" if estimator.standardize else "none"
        return TableEncoder.learn(X, scaling, row_weights, titles=titles, text_features=estimator.text_features)

    @cached_property
    def titles(self) -> list[str]:
        """Return the titles on which the prior is to be centred. There are none without a column of text."""
        return [title for title in _wording(self.estimator).titles if title] if self.encoder.reads_text else []

    def sized_for(self, X: Any) -> Self:
        asked, n_rows, is_sparse = self.estimator.boundaries, X.shape[0], self.encoder.stays_sparse(X)
        check_choice("boundaries", asked, BOUNDARIES)
        n_spanning = n_rows + len(self.titles)
        is_spanned = self._is_spanned(n_spanning, is_sparse=is_sparse)
        straight = count_straight(n_spanning, is_sparse=is_sparse) + 1 if is_spanned else self.n_features
        curved = CURVED_LANDMARKS if is_sparse else min(n_rows, CURVED_LANDMARKS)
        widths = {
            "straight": straight if is_spanned or is_sparse or self.titles else 0,
            "curved": curved,
            "auto": max(straight, curved),
        }
        return replace(self, planned_width=widths[asked], uses_mode=self.suits_mode(n_rows, is_sparse=is_sparse))

    def suits_mode(self, n_rows: int, *, is_sparse: bool) -> bool:
        """Return whether a quick fit should find the mode. Particles can take curved features, or a small span."""
        n_features = 0 if self.estimator.boundaries == "curved" else min(self.n_features, n_rows + 1)
        return is_sparse or bool(self.titles) or suits_mode(n_rows, len(self.hierarchy.leaves), n_features)

    def prepared(self, X: Any, y: Any, row_weights: Array | None, cancel: Array) -> Self:
        if not self.planned_width:
            return self
        with single_threaded_blas():
            rows, length = self.training_set(X, y, row_weights), USUAL_LENGTH
            if self.estimator.boundaries != "curved":
                length = STRAIGHT
            if self.estimator.boundaries == "auto":
                length = LENGTHS[self._trial_scores(rows, LENGTHS, cancel).mean(axis=0).argmax()]
            plan = replace(self, basis=self._basis_for(rows.features, length), planned_width=0)
            if self.titles and self.uses_mode:
                return replace(plan, centre=self._learn_centre(plan, rows, cancel))
            return plan

    @staticmethod
    def _learn_centre(plan: LogitPlan, rows: TrainingSet, cancel: Array) -> Array:
        def encode(texts: Sequence[str]) -> Array:
            seen = mapped(plan.basis, plan.encoder.transform_titles(texts))
            if isinstance(plan.basis, DenseSpan):
                seen[:, -1] = 0  # what the span misses has a length, and no direction
            return seen

        some = rows.take(np.random.default_rng([plan.seed, 7]).permutation(len(rows.spans))[:MOST_ROWS])
        return learn_centre(plan.model, _wording(plan.estimator), encode, mapped_rows(plan.basis, some), cancel)

    @property
    def may_advise(self) -> bool:
        return self.estimator.boundaries == "straight" and self.basis is None and not self.encoder.is_sparse

    def advice(self, X: Any, y: Any, cancel: Array) -> Advice:
        scores = self._trial_scores(self.training_set(X, y, None), (STRAIGHT, USUAL_LENGTH), cancel)
        if (gain := clear_gain(scores[:, 1] - scores[:, 0])) is None:
            return Advice("Folds of the training rows show no clear gain from curved boundaries.", "", {})
        words = f"Curved boundaries would score better, by about {gain:.2f} on folds of the training rows."
        return Advice(words, "Fit with curved boundaries", {"boundaries": "curved"}, gain)

    def _trial_scores(self, rows: TrainingSet, lengths: Sequence[float], cancel: Array) -> Array:
        return trial_scores(self.model, rows, self._basis_for, lengths, self.seed, cancel)

    def _basis_for(self, features: Any, length: float) -> Basis | None:
        rng = np.random.default_rng([self.seed, 3])
        if length != STRAIGHT:
            return Curved.among(features, length, rng)
        if self.titles:
            stack = sparse.vstack if sparse.issparse(features) else np.vstack
            features = stack([features, self.encoder.transform_titles(self.titles)])
        if not self._is_spanned(features.shape[0], is_sparse=sparse.issparse(features)):
            return None
        return SparseSpan.of(features, rng) if sparse.issparse(features) else DenseSpan.of(features)

    def _is_spanned(self, n_rows: int, *, is_sparse: bool) -> bool:
        """Return whether to fit in the rows' span. ARD tells the features apart, so it must see each one."""
        return is_wide(n_rows, self.n_features, is_sparse=is_sparse) and not self.model.has_ard

    @property
    def learnt(self) -> dict[str, Any]:
        return {
            "basis": self.basis and self.basis.stored(),
            "planned_width": self.planned_width,
            "uses_mode": self.uses_mode,
            "centre": self.centre,
        }

    def with_learnt(self, learnt: dict[str, Any]) -> Self:
        basis = from_stored(learnt["basis"], self.n_features) if learnt.get("basis") else None
        return replace(
            self,
            basis=basis,
            planned_width=int(learnt.get("planned_width", 0)),
            uses_mode=bool(learnt.get("uses_mode")),
            centre=learnt.get("centre"),
        )

    @property
    def is_curved(self) -> bool:
        return isinstance(self.basis, Curved)

    @property
    def model_features(self) -> list[str]:
        """Return the names of the features that the model sees."""
        return self.encoder.features if self.basis is None else [f"direction {j + 1}" for j in range(self.basis.width)]

    @property
    def numbers_a_row(self) -> int:
        return max(super().numbers_a_row, self.model.n_features)

    @cached_property
    def model(self) -> Logit:
        model = self.estimator.model(self.planned_width or (self.basis.width if self.basis else self.n_features))
        if self.centre is not None and (self.centre.shape != model.weights_shape or self.centre.dtype != np.float32):
            raise ValueError("the prior's centre does not fit the tree and the features")
        return replace(model, own_centre=self.centre)

    @classmethod
    def for_simulation(cls, estimator: Specification, n_features: int) -> Self:
        plan = super().for_simulation(estimator, n_features)
        if estimator.boundaries != "curved":
            return plan
        landmarks = plan.draw_features(SIMULATED_LANDMARKS, "normal", np.random.default_rng(0))
        return replace(plan, basis=Curved.on(landmarks, landmarks, USUAL_LENGTH))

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
            may_temper=self.uses_mode and isinstance(self.model.prior, SharedPrior),
        )
        kind = ModeFit if asked.sampler == "quick" and self.uses_mode else METHODS[asked.sampler]
        return kind(self.model, options)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"prior": self.model.prior}

    @property
    def is_approximate(self) -> bool:
        return not self.method.is_exact

    @property
    def exact_estimator(self) -> Specification:
        return (self.with_settings(sampler="auto") if self.is_approximate else self).estimator

    @property
    def traits(self) -> list[str]:
        is_curved = self.is_curved or self.estimator.boundaries == "curved"
        traits = [trait for trait, has in (("curved boundaries", is_curved), ("ARD", self.model.has_ard)) if has]
        return [*traits, *super().traits]

    def working_bytes(self, n_rows: int) -> int:
        """Add to the method's bytes a dense copy of mapped or sparse rows, a basis's kernel, and any term weights."""
        width = self.model.n_features if self.planned_width or self.basis or self.encoder.is_sparse else 0
        mapping = CELL_BYTES * (n_rows + min(n_rows, width)) * width
        of_terms = TERM_WEIGHT_BYTES * len(self.model.structure) * self.n_features if self.encoder.is_sparse else 0
        if isinstance(self.method, ModeFit):  # it holds little between its steps, when the term weights are made
            return max(self.method.working_bytes(n_rows), of_terms) + mapping
        return self.method.working_bytes(n_rows) + mapping + of_terms

    def training(self, rows: TrainingSet) -> Training:
        seen = mapped_rows(self.basis, rows)
        if self.is_approximate and self.uses_mode and self.basis is None and sparse.issparse(rows.features):
            seen = seen._replace(is_uncorrelated=True)  # the mode would keep their axes, from which rows can be read
        if self.encoder.reads_text and self.encoder.is_sparse:
            seen = seen._replace(as_if_new=partial(self._as_if_new, rows.features))
        return self.method.training(seen)

    def _as_if_new(self, features: Any, chosen: Array) -> Array:
        """Return some training rows as the model would see them, had they not helped to make the vocabulary."""
        others = [features[np.setdiff1d(np.arange(features.shape[0]), chosen)]]
        if self.titles:
            others.append(self.encoder.transform_titles(self.titles))
        is_known = (sparse.vstack(others) != 0).sum(axis=0) > 0
        return mapped(self.basis, self.encoder.without_terms(features[chosen], ~is_known))

    def preview(self, n_rows: int) -> LogitPlan | None:
        quick = self.with_settings(sampler="quick", draws=None)
        memory = self.memory - self.working_bytes(n_rows) + quick.working_bytes(n_rows)
        return replace(quick, memory=memory) if self.method.is_exact and memory <= limits.fit_bytes() else None

    def flattened(self, estimator: Specification) -> LogitPlan:
        """Return the plan of a flat model on the same features, in which each class keeps its own title."""
        centre = None if self.centre is None else self.centre[self.model.structure.leaves]
        return replace(self, estimator=estimator, centre=centre)

    def with_settings(self, **settings: Any) -> LogitPlan:
        return replace(self, estimator=self.estimator.unfitted().set_params(**settings))


def _wording(estimator: Specification) -> Wording:
    return Wording.of(estimator.structure, estimator.hierarchy) if estimator.use_names else Wording([], [])
