"""A whole family of models in one module and one entry: nearest class means. Run it to serve the app with it."""

import numpy as np
from scipy.special import softmax

from hierviz.models.catalogue import CATALOGUE
from hierviz.models.catalogue.entry import Entry, Setting
from hierviz.models.estimator import TreeClassifier
from hierviz.models.fitted import Fitted
from hierviz.models.plan import Plan
from hierviz.models.training import InPieces


class Means(Fitted):
    def probabilities(self, features):
        distances = np.square(features[:, None] - self.arrays["means"]).sum(axis=2)
        return softmax(-self.plan.estimator.sharpness * distances, axis=1)


class MeansPlan(Plan):
    def working_bytes(self, n_rows):
        return 0

    def training(self, rows):
        is_in = rows.spans[:, 0] == np.arange(len(self.hierarchy.leaves))[:, None]
        return InPieces([lambda cancel: {"means": is_in @ rows.features / np.maximum(is_in.sum(axis=1), 1)[:, None]}])


class NearestMean(TreeClassifier):
    plan_type, fitted_type = MeansPlan, Means
    uses_tree = False

    def __init__(self, hierarchy, *, sharpness=0.5, random_state=None):
        self.hierarchy, self.sharpness, self.random_state = hierarchy, sharpness, random_state


ENTRY = Entry(
    "Nearest mean",
    "The class whose mean is nearest.",
    NearestMean,
    settings=(Setting("sharpness", "Sharpness", "How fast probability falls with distance.", range=(0.01, 10.0)),),
)

if __name__ == "__main__":
    from hierviz.cli.main import main

    CATALOGUE["means"] = ENTRY
    main()
