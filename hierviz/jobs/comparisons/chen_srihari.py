"""The experiments of Chen and Srihari (2014), beside their published figures."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hierviz.data.tables.dataset import Dataset
from hierviz.data.trees.samples import sample_tree
from hierviz.jobs.comparisons import protocols, what_if
from hierviz.jobs.comparisons.report import (
    GUESSING,
    Outcomes,
    Report,
    ScoreTable,
    convergence_warnings,
    guessing,
    mean_and_error,
)
from hierviz.jobs.comparisons.study import Arm, Cell, Study
from hierviz.models.catalogue.rbm import PAPER_RBM
from hierviz.models.rbm.plan import suits_binary_units

_ERRATUM = (
    "Erratum: the orthogonality penalty as printed has no lower bound and diverges. This uses its absolute value."
)
_TREE = "The paper's tree is in a figure that we have not seen, so a model-made tree stands in."
_STAND_INS = ("digits.nwk", "newsgroups.txt")
_GAUSSIAN = (
    "These features are not bits or ink, so the RBMs have Gaussian units. They take their automatic learning rate, "
    "because the paper's 0.1 makes such units diverge."
)
FEWER_ROWS, FEWER_WORDS = 2_000, 1_000
_LOGIT = {"sampler": "quick"}
_NO_NUMBERS = "The paper gives this result only as a plot, and says that the hierarchical RBM does better."


def table_1(data: Dataset, full: bool, seed: int) -> Study:
    rbm = _rbm_settings(data) | {"epochs": 100 if full else 30}
    rows = [
        ("SVM", "svm", {}, 10.8),
        ("MNL", "mnl", _LOGIT, 10.6),
        ("corMNL", "cormnl", _LOGIT, 8.97),
        ("HRBMh", "hrbmh", rbm, 12.1),
        ("HRBMs", "hrbms", rbm, 7.95),
        ("HHRBM", "hhrbm", rbm | {"n_hidden": [100, 50, 25, 20]}, 11.1),
        ("RBM", "rbm", rbm, 8.22),
        ("Hierarchical RBM", "hierarchical-rbm", rbm | {"orthogonality": 0.1}, 7.91),
    ]
    size = f"RBMs: 100 hidden units and {rbm['epochs']} epochs. MNL and corMNL: quick fits under the default prior."
    return _table("Table 1", data, rows, 2 if full else 1, seed, size)


def table_2(data: Dataset, full: bool, seed: int) -> Study:
    """Plan Table 2 on a smaller scale. The paper's 2,000 hidden units for 200 epochs would take hours on two cores."""
    hidden, epochs = (500, 45) if full else (100, 60)
    rbm = {"n_hidden": hidden, "epochs": epochs, "batch_size": 50 if full else 20}
    network = {"n_hidden": hidden, "epochs": epochs // 3}
    rows = [
        ("RBM", "rbm", rbm, 24.9),
        ("DRBM", "drbm", rbm, 27.6),
        ("RBM + NNet", "rbm-network", network, 26.8),
        ("HDRBM", "hdrbm", rbm, 23.8),
        ("HRBMh", "hrbmh", rbm, 30.6),
        ("HRBMs", "hrbms", rbm, 63.7),
        ("HHRBM", "hhrbm", rbm | {"n_hidden": [hidden // 2, hidden // 4, hidden // 10]}, 32.0),
        ("Hierarchical RBM, C = 0", "hierarchical-rbm", rbm | {"orthogonality": 0.0}, 30.1),
        ("Hierarchical RBM, C = 0.1", "hierarchical-rbm", rbm | {"orthogonality": 0.1}, 23.6),
        ("MNL", "mnl", _LOGIT, 30.8),
        ("corMNL", "cormnl", _LOGIT, 79.3),
        ("SVM", "svm", {}, 32.8),
        ("NNet", "network", network, 28.2),
    ]
    size = (
        f"{hidden} hidden units and {epochs} epochs, against the paper's 1,500 to 2,000 units and 100 to 200 epochs. "
        "The RBMs take hierviz's own learning rates and average their weights, and those on a tree have the hybrid "
        "objective. MNL and corMNL are quick fits. The paper's 79.3% and 63.7% are not targets."
    )
    study = _table("Table 2", data, rows, 1, seed, size)
    return study if full or not sparse.issparse(data.X) else _made_smaller(study, data)


def _made_smaller(study: Study, data: Dataset) -> Study:
    """Cut down the rows and words, so that every model can be trained to its end in a minute or two."""
    n_rows = min(FEWER_ROWS, len(protocols.fixed(data, None, 0, study.seed, {}).train))
    note = (
        f"A smaller problem than the paper's, so its errors are higher: up to {n_rows:,} training rows, and the "
        f"{FEWER_WORDS:,} commonest words. Compare only the ordering."
    )
    arms = tuple(replace(arm, most_features=FEWER_WORDS) for arm in study.arms)
    options = {**study.options, "notes": [note, *study.options["notes"]]}
    return replace(study, arms=arms, protocol="balanced", levels=(n_rows,), options=options)


def figure_4a(data: Dataset, full: bool, seed: int) -> Study:
    available = min(len(protocols.fixed(data, None, 0, seed, {}).train), 5_000)
    sizes = tuple(available * fifths // 5 for fifths in ((1, 2, 3, 4, 5) if full else (1, 3, 5)))
    options = {"across": "training rows", "notes": [_NO_NUMBERS, *_notes(data)]}
    title = f"Chen & Srihari, Figure 4a, on {data.name}"
    return Study("curve", title, data, _rivals(data, full), "balanced", sizes, 3 if full else 1, seed, options)


def figure_4b(data: Dataset, full: bool, seed: int) -> Study:
    study = what_if.rare_classes(data, _rivals(data, full), (10, 30, 100) if full else (10, 50), seed)
    options = {**study.options, "notes": [_NO_NUMBERS, *_notes(data)]}
    return replace(study, title=f"Chen & Srihari, Figure 4b, on {data.name}", options=options)


def _rbm_settings(data: Dataset) -> dict[str, Any]:
    is_binary, _ = suits_binary_units(data.X)
    return PAPER_RBM | ({"visible": "binary"} if is_binary else {"visible": "gaussian", "learning_rate": None})


def _notes(data: Dataset) -> list[str]:
    notes = [_ERRATUM]
    if data.hierarchy in map(sample_tree, _STAND_INS):
        notes.append(_TREE)
    if _rbm_settings(data)["visible"] == "gaussian":
        notes.append(_GAUSSIAN)
    return notes


def _rivals(data: Dataset, full: bool) -> tuple[Arm, ...]:
    settings = _rbm_settings(data) | {"epochs": 100 if full else 15}
    flat = Arm("RBM", "rbm", data.hierarchy, settings)
    return flat, replace(flat, name="Hierarchical RBM", model="hierarchical-rbm")


def _table(name: str, data: Dataset, rows: list[Any], repeats: int, seed: int, size: str) -> Study:
    arms = tuple(Arm(title, key, data.hierarchy, settings) for title, key, settings, _ in rows)
    options = {"published": [error for *_, error in rows], "notes": [size, *_notes(data)]}
    title = f"Chen & Srihari, {name}, on {data.name}"
    return Study("chen-srihari", title, data, arms, "fixed", (None,), repeats, seed, options)


def report(study: Study, outcomes: Outcomes) -> Report:
    rows = []
    for index, (arm, published) in enumerate(zip(study.arms, study.options["published"], strict=True)):
        cells = [Cell(index, 0, repeat) for repeat in range(study.repeats)]
        own = [outcomes[cell].predictions for cell in cells if cell in outcomes]
        error, between_seeds = mean_and_error(100 * np.array([predictions.error_rate for predictions in own]))
        from_rows = float(np.sqrt(error * (100 - error) / len(own[0]))) if own else np.nan
        rows.append(
            {
                "model": arm.name,
                "error %": error,
                "s.e. of seeds %": between_seeds,
                "s.e. of test rows %": from_rows,
                "paper %": published,
            }
        )
    rows.append({"model": GUESSING, "error %": mean_and_error(guessing(study, outcomes, 0, "error"))[0]})
    warnings = convergence_warnings(study, outcomes)
    return Report(notes=study.options["notes"], warnings=warnings, tables=[ScoreTable("Test error", rows)])
