"""How often the intervals of a run's scores cover the truth, and how wide they are: `python -m benchmarks.intervals`.

Each world has a model's predictions for endless units. The truth is the score of 200,000 of its rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from benchmarks.common import even_tree, show
from hierviz.analysis.evaluation.by_class import headline_table, lead
from hierviz.analysis.evaluation.metrics import Predictions

SAMPLES = 200


@dataclass(frozen=True)
class World:
    shape: tuple[int, int] = (2, 2)
    """Groups, and classes in each."""
    skill: float = 2.5
    """How far the true class's logit stands out."""
    between: float = 0.0
    """The standard deviation of that between units."""
    hopeless: float = 0.0
    """The share of units that the model gets wrong, and is sure of."""
    imbalance: float = 0.0
    has_one_class_a_unit: bool = False

    @property
    def tree(self):
        return even_tree(*self.shape)

    def draw(self, n_units: int, size: int, rng: np.random.Generator) -> tuple[Predictions, Predictions, np.ndarray]:
        """Two models' predictions, and each row's unit. Units differ in size."""
        sizes = rng.integers(size // 2 + 1, size + size // 2 + 1, n_units)
        units, n_classes = np.repeat(np.arange(n_units), sizes), np.prod(self.shape)
        shares = softmax(-self.imbalance * np.linspace(0, 1, n_classes))
        truth = rng.choice(n_classes, n_units, p=shares)[units]
        if not self.has_one_class_a_unit:
            truth = rng.choice(n_classes, len(units), p=shares)
        aimed_at = (truth + (rng.random(n_units) < self.hopeless)[units]) % n_classes

        def model(boldness: float) -> Predictions:
            logits = rng.normal(size=(len(units), n_classes))
            logits[np.arange(len(units)), aimed_at] += (self.skill + self.between * rng.normal(size=n_units))[units]
            return Predictions.from_probabilities(softmax(boldness * logits, axis=1), truth)

        return model(2.0), model(1.5), units

    def scores(self, n_units: int, size: int, rng: np.random.Generator) -> pd.DataFrame:
        own, other, units = self.draw(n_units, size, rng)
        table = headline_table(own, self.tree, units).set_index("score")
        gain, interval = lead(own, other, units)
        table.loc["Lead"] = [gain, *interval]
        return table

    def coverage(self, n_units: int, size: int, n_samples: int, seed: int = 0) -> pd.DataFrame:
        """For each score: how often it had an interval, how often that covered, and its median width."""
        rng, n_rows = np.random.default_rng(seed), 200_000
        truth = self.scores(n_rows // min(size, 4), min(size, 4), rng)["value"]
        tables = pd.concat([self.scores(n_units, size, rng).assign(truth=truth) for _ in range(n_samples)]).dropna()
        by_score = tables.eval("covered = low <= truth <= high\nwidth = high - low").groupby("score", sort=False)
        return by_score.agg(shown=("covered", "size"), covered=("covered", "mean"), width=("width", "median"))


GROUPED = {
    "units differ": World(between=1.0),
    "a tenth are hopeless": World(skill=4.0, hopeless=0.1),
    "one class a unit": World(between=1.5, has_one_class_a_unit=True),
}
CASES = {f"{name}, {n} units": (world, n, 30) for name, world in GROUPED.items() for n in (2, 3, 5, 10, 50)} | {
    "20 rows, seldom wrong": (World(skill=4.0), 20, 1),
    "200 rows, unequal classes": (World((3, 3), imbalance=3.0), 200, 1),
    "150 classes, 4 rows each": (World((10, 15), skill=3.0), 600, 1),
    "150 classes, 20 rows each": (World((10, 15), skill=3.0), 3_000, 1),
    "150 unequal classes, 10 rows each": (World((10, 15), skill=3.0, imbalance=2.0), 1_500, 1),
}


if __name__ == "__main__":
    rows = []
    for name, (world, n_units, size) in CASES.items():
        found = world.coverage(n_units, size, SAMPLES).query(f"shown >= {SAMPLES // 4}")
        widths = {f"width: {score}": found["width"].get(score, np.nan) for score in ("Error rate", "Macro-F1", "Lead")}
        rows.append({"world": name, "least": found["covered"].min(), "of": found["covered"].idxmin()} | widths)
    show(rows, f"The score that is covered least often, in {SAMPLES} samples")
