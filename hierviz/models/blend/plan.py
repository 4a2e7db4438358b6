"""A blend's members, which share one encoding, and the folds that weigh them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.threads import core_count
from hierviz.features.table import TableEncoder
from hierviz.models.blend.pool import best_weights, logs_of, pooled
from hierviz.models.fitted import Fitted
from hierviz.models.folds import Fold, scoring_folds, scoring_weights
from hierviz.models.lda.estimators import CorLDA
from hierviz.models.lda.plan import LDAPlan
from hierviz.models.logit.estimators import CorMNL
from hierviz.models.logit.plan import LogitPlan
from hierviz.models.plan import Plan, TrainingSet
from hierviz.models.specification import Specification
from hierviz.models.training import InPieces, Training, exhaust

LOGIT, LDA = "corMNL", "corLDA"
N_FOLDS, ENOUGH_ROWS = 4, 600


@dataclass(frozen=True, eq=False)
class BlendPlan(Plan):
    members: Mapping[str, Plan] = field(default_factory=dict, kw_only=True)
    """corMNL, and corLDA unless text is read as words."""

    @classmethod
    def draft(
        cls, estimator: Specification, X: Any, y: Any, row_weights: Array | None = None, groups: Array | None = None
    ) -> Self:
        plan = super().draft(estimator, X, y, row_weights, groups)
        if not isinstance(lda := plan.members.get(LDA), LDAPlan):
            return plan
        return plan.with_members({**plan.members, LDA: lda.with_exposure(X, y, row_weights)})

    @classmethod
    def learn_encoder(cls, estimator: Specification, X: Any, row_weights: Array | None) -> TableEncoder:
        return LogitPlan.learn_encoder(_logit(estimator, "straight"), X, row_weights)

    def sized_for(self, X: Any) -> Self:
        return self.with_members({name: plan.sized_for(X) for name, plan in self._drafts().items()})

    def prepared(self, X: Any, y: Any, row_weights: Array | None, cancel: Array) -> Self:
        grouped = {name: replace(plan, groups=self.groups) for name, plan in self.members.items()}
        return self.with_members({name: plan.prepared(X, y, row_weights, cancel) for name, plan in grouped.items()})

    def with_members(self, members: Mapping[str, Plan]) -> Self:
        return replace(self, members=members, exposure=members[LDA].exposure if LDA in members else "")

    def encode(self, X: Any) -> Any:
        """Encode rows for both members. corLDA's way of filling empty cells is the better one."""
        return self.members.get(LDA, self.members[LOGIT]).encode(X)

    @property
    def numbers_a_row(self) -> int:
        return 2 * max(plan.numbers_a_row for plan in self.members.values())

    @property
    def learnt(self) -> dict[str, Any]:
        return {name: plan.learnt for name, plan in self.members.items()}

    def with_learnt(self, learnt: dict[str, Any]) -> Self:
        return self.with_members({name: plan.with_learnt(learnt[name]) for name, plan in self._drafts().items()})

    def working_bytes(self, n_rows: int) -> int:
        at_once = min(core_count(), N_FOLDS) if len(self.members) > 1 else 1
        return at_once * max(plan.working_bytes(n_rows) for plan in self.members.values())

    def training(self, rows: TrainingSet) -> Training:
        folds = self.folds(rows) if len(self.members) > 1 else []
        fits = [partial(_fit, plan, rows) for plan in self.members.values()]
        trials = [partial(self._trial, rows, fold) for fold in folds]
        return InPieces([*fits, *trials], partial(self._combined, rows, folds))

    def folds(self, rows: TrainingSet) -> list[Fold]:
        return scoring_folds(rows, len(self.hierarchy.leaves), N_FOLDS, ENOUGH_ROWS, np.random.default_rng(self.seed))

    def _trial(self, rows: TrainingSet, fold: Fold, cancel: Array) -> Arrays:
        """Return the members' log-probabilities for a fold's scored rows."""
        return {"logs": logs_of([predict_fold(plan, rows, fold, cancel) for plan in self.members.values()])}

    def _combined(self, rows: TrainingSet, folds: Sequence[Fold], pieces: Sequence[Arrays]) -> Arrays:
        n_members = len(self.members)
        arrays = packed(dict(zip(self.members, pieces, strict=False)))
        if not folds:
            return arrays | {
                "weights": np.full(n_members, 1 / n_members),
                "fold_scores": np.full(n_members + 1, np.nan),
            }
        logs = np.concatenate([piece["logs"] for piece in pieces[n_members:]])
        truth, row_weights = scoring_weights(rows, folds, len(self.hierarchy.leaves))
        weights, own = best_weights(logs, truth, row_weights), (np.arange(len(truth)), truth)
        scores = np.column_stack([logs[own], pooled(logs, weights)[own]])
        means = row_weights @ scores / row_weights.sum() if row_weights.any() else scores.mean(axis=0)
        return arrays | {"weights": weights, "fold_scores": means}

    def _drafts(self) -> dict[str, Plan]:
        asked, reads_text = self.estimator, self.encoder.reads_text
        logit = _logit(asked, "straight" if reads_text else "auto")
        plans: dict[str, Plan] = {LOGIT: LogitPlan(logit, self.encoder, self.label_type)}
        if not (reads_text and asked.text_features == "words"):
            lda = CorLDA(asked.hierarchy, use_lengths=asked.use_lengths, **_shared(asked))
            plans[LDA] = LDAPlan(lda, self.encoder, self.label_type)
        return plans


def predict_fold(plan: Plan, rows: TrainingSet, fold: Fold, cancel: Array) -> Array:
    return Fitted.of(plan, _fit(plan, rows.take(fold.fitted), cancel)).probabilities(rows.features[fold.scored])


def packed(members: Mapping[str, Arrays]) -> Arrays:
    """Put the members' arrays in one dictionary, each under its member's name."""
    return {f"{member}.{name}": array for member, arrays in members.items() for name, array in arrays.items()}


def unpacked(arrays: Arrays, member: str) -> Arrays:
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.partition(".")[0] == member}


def _fit(plan: Plan, rows: TrainingSet, cancel: Array) -> Arrays:
    training = plan.training(rows)
    exhaust(training.steps(cancel))
    return training.results()


def _logit(blend: Specification, boundaries: str) -> CorMNL:
    return CorMNL(blend.hierarchy, sampler="quick", boundaries=boundaries, use_names=blend.use_names, **_shared(blend))


def _shared(blend: Specification) -> dict[str, Any]:
    return {name: getattr(blend, name) for name in ("also", "text", "text_features", "random_state")}
