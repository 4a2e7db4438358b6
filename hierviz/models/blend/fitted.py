"""A fitted blend: its members and their weights."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hierviz.base.arrays import Array
from hierviz.models.blend.plan import LDA, BlendPlan, packed, unpacked
from hierviz.models.blend.pool import logs_of, pooled
from hierviz.models.fitted import AnyFitted, Fitted
from hierviz.models.lda.fitted import FittedLDA


class FittedBlend(Fitted[BlendPlan]):
    @cached_property
    def members(self) -> dict[str, AnyFitted]:
        return {name: Fitted.of(plan, unpacked(self.arrays, name)) for name, plan in self.plan.members.items()}

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.members, self.arrays["weights"].tolist(), strict=True))

    @property
    def fold_scores(self) -> list[float]:
        """Return each member's mean log-probability on the folds, and last the blend's."""
        return list(self.arrays["fold_scores"].tolist())

    def probabilities(self, features: Any) -> Array:
        logs = logs_of([member.probabilities(features) for member in self.members.values()])
        return np.exp(pooled(logs, self.arrays["weights"]))

    def predict_chunk(self, X: Any) -> Array:
        probabilities, lda = super().predict_chunk(X), self.members.get(LDA)
        return lda.allowing_for_empty_cells(probabilities, X) if isinstance(lda, FittedLDA) else probabilities

    @property
    def is_calibrated(self) -> bool:
        return True

    @property
    def can_tell_novelty(self) -> bool:
        return LDA in self.members and self.members[LDA].can_tell_novelty

    def novelty(self, X: Any) -> pd.DataFrame:
        return self.members[LDA].novelty(X)

    @property
    def remarks(self) -> list[str]:
        if LDA not in self.members:
            return ["This is corMNL alone, since corLDA cannot read words. It joins in if text is read by its meaning."]
        return []

    @property
    def can_train_more(self) -> bool:
        return False

    def without_rows(self) -> FittedBlend:
        self.plan.check_shareable()
        shared = {name: member.without_rows() for name, member in self.members.items()}
        own = {name: array for name, array in self.arrays.items() if "." not in name}
        plan = self.plan.with_members({name: member.plan for name, member in shared.items()})
        return FittedBlend(plan, own | packed({name: member.arrays for name, member in shared.items()}))

    def check_shapes(self) -> None:
        n_members = len(self.members)
        if self.arrays["weights"].shape != (n_members,) or self.arrays["fold_scores"].shape != (n_members + 1,):
            raise ValueError("the weights do not fit the members")
        for member in self.members.values():
            member.check_shapes()

    def thinned(self, budget: int, fewest_draws: int = 8) -> FittedBlend:
        light = FittedBlend(self.plan, self.arrays)
        vars(light)["members"] = {name: own.thinned(budget, fewest_draws) for name, own in self.members.items()}
        return light
