"""A whole kind of column in one module and one entry: points of the compass. Run it to serve the app with it."""

from dataclasses import dataclass

import numpy as np

from hierviz.features.encoder import Affine, ColumnEncoder, Learnt
from hierviz.features.table import ENCODERS

POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]


@dataclass(frozen=True)
class Compass(ColumnEncoder):
    names: list[str]

    @property
    def columns(self):
        return self.names

    @property
    def features(self):
        return [f"{name}: {way}" for way in ("northward", "eastward") for name in self.names]

    @classmethod
    def claim(cls, frame, request):
        return [name for name, column in frame.items() if column.isin(POINTS).all()]

    @classmethod
    def learn(cls, frame, request):
        zeros = np.zeros(2 * frame.shape[1])
        return Learnt(cls(list(frame.columns)), Affine(fill=zeros, offset=zeros, scale=zeros + 0.5**0.5))

    def transform(self, frame):
        angles = frame.astype(object).map({point: n * np.pi / 4 for n, point in enumerate(POINTS)}.get).to_numpy(float)
        return np.hstack([np.cos(angles), np.sin(angles)])

    def stored(self):
        return {"compass": self.names}

    @classmethod
    def from_stored(cls, stored, unclaimed):
        return cls(stored.get("compass", []))

    def describe(self, scaling, is_centred):
        return [f"The points of the compass in {', '.join(self.names)} became two components each."]


if __name__ == "__main__":
    from hierviz.cli.main import main

    ENCODERS.append(Compass)
    main()
