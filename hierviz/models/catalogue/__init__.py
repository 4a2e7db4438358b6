"""Every model by name, with its settings and what it can show. Pages, the command line and comparisons read this."""

from hierviz.base.errors import InputError, listing
from hierviz.models.baselines import Baseline
from hierviz.models.catalogue import lda, logit, rbm
from hierviz.models.catalogue.entry import Entry
from hierviz.models.estimator import TreeClassifier

CATALOGUE: dict[str, Entry] = logit.ENTRIES | lda.ENTRIES | rbm.ENTRIES

BASELINES: dict[str, Entry] = {
    kind: Entry(title, "", Baseline, "Baseline", fixed={"kind": kind})
    for kind, title in {
        "frequencies": "Class frequencies",
        "logistic": "Logistic regression (ML)",
        "tuned": "Logistic regression (tuned)",
        "forest": "Random forest",
        "boosting": "Gradient boosting",
        "shrunk-lda": "Shrunk LDA",
        "svm": "Linear SVM",
        "network": "Neural network",
        "rbm-network": "RBM + neural network",
    }.items()
}


def entry_named(key: str) -> Entry:
    if (entry := CATALOGUE.get(key) or BASELINES.get(key)) is None:
        raise InputError(f"There is no model {listing([key])}. Choose from {listing(CATALOGUE, 30)}.")
    return entry


def key_of(model: TreeClassifier) -> str:
    """Return the entry that describes an estimator most closely."""
    params = model.get_params(deep=False)
    keys = [key for key, entry in CATALOGUE.items() if type(model) is entry.estimator]
    return next((key for key in keys if CATALOGUE[key].fixed.items() <= params.items()), keys[0])


def entry_of(model: TreeClassifier) -> Entry:
    return CATALOGUE[key_of(model)]


def titles(*, simulating: bool = False) -> dict[str, str]:
    """Return the titles of every model, or of those that can simulate data."""
    return {key: entry.title for key, entry in CATALOGUE.items() if entry.simulates or not simulating}
