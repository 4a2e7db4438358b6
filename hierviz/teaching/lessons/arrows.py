"""What lessons say of the arrows that pooling draws, for rare classes and for common ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hierviz.base.arrays import Array


class Moves(NamedTuple):
    """The mean arrow of the four rarest classes, and of the four commonest."""

    rare: float
    common: float

    @classmethod
    def of(cls, lengths: Array | Sequence[float], n_rows: Array | Sequence[float]) -> "Moves":
        by_rows = np.asarray(lengths)[np.argsort(n_rows, kind="stable")]
        return cls(float(by_rows[:4].mean()), float(by_rows[-4:].mean()))

    @property
    def sentence(self) -> str:
        return f"The four rarest move by {self.rare:.2f}, and the four commonest by {self.common:.2f}."

    @property
    def rare_move_further(self) -> bool:
        return self.rare > self.common
