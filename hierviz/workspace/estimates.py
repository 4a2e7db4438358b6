"""How long a job will take, before it is planned. The RBMs and the paper's samplers tell only by their pace."""

from typing import NamedTuple

from hierviz.base.threads import core_count
from hierviz.data.tables.dataset import Dataset
from hierviz.features.sentences import SentenceModel
from hierviz.features.vocabulary import texts_of
from hierviz.jobs.comparisons.study import Study
from hierviz.models.blend import cost as blend_cost
from hierviz.models.blend.estimator import Blend
from hierviz.models.cost import Size, seconds_a_multiplication
from hierviz.models.estimator import TreeClassifier
from hierviz.models.logit.basis import CURVED_LANDMARKS, count_straight
from hierviz.models.logit.estimators import LogitEstimator
from hierviz.models.logit.mcmc.cost import chain_seconds
from hierviz.models.logit.mode.cost import mode_seconds
from hierviz.models.logit.mode.method import suits_mode
from hierviz.models.logit.titles import Wording
from hierviz.models.structure import Structure

SENTENCE_WIDTH, A_CHARACTER = 384, 4e6
"""The default sentence model's numbers for a text, and its multiplications for a character."""
SAMPLED_ROWS = 1_000
WORTH_SAYING = 5.0
"""The fewest seconds that get an estimate."""


class Wait(NamedTuple):
    """A fit's seconds until its first whole answer, and then for its sampler. None is short, or not known."""

    answer: float | None = None
    sampler: float | None = None


def of_fit(estimator: TreeClassifier, data: Dataset, n_rows: int) -> Wait:
    if isinstance(estimator, Blend):
        return Wait(_if_long(_of_reading(data) + _of_blend(data, n_rows)))
    if not isinstance(estimator, LogitEstimator):
        return Wait()
    return Wait(_if_long(_of_reading(data) + of_quick_fit(data, n_rows)), _of_sampler(estimator, data, n_rows))


def of_study(study: Study) -> float | None:
    are_quick = all(arm.settings.get("sampler") == "quick" and not arm.learns_its_tree for arm in study.arms)
    if study.data is None or study.kind != "verdict" or not are_quick:
        return None
    of_fits = len(study.cells) * of_quick_fit(study.data, study.levels[0]) / core_count()
    return _if_long(_of_reading(study.data) + of_fits)


def of_quick_fit(data: Dataset, n_rows: int) -> float:
    """Return the seconds to find the mode. A quick fit by particles is too short to count."""
    size = _size(data, n_rows)
    return mode_seconds(size) if data.text_columns or suits_mode(n_rows, size.n_classes, size.n_features) else 0.0


def _of_sampler(estimator: LogitEstimator, data: Dataset, n_rows: int) -> float | None:
    if estimator.sampler != "auto":
        return None
    size = _size(data, n_rows)
    if estimator.boundaries != "straight":
        size = size._replace(n_features=min(n_rows, CURVED_LANDMARKS))
    turns = max(estimator.chains / core_count(), 1)
    return _if_long(turns * chain_seconds(size, estimator.warmup, estimator.draws))


def _of_blend(data: Dataset, n_rows: int) -> float:
    if not data.text_columns:
        return blend_cost.seconds_on_numbers(_size(data, n_rows))
    if data.text_features == "words":  # corMNL is then the only member
        return of_quick_fit(data, n_rows)
    return blend_cost.seconds_on_meaning(_size(data, n_rows))


def _of_reading(data: Dataset) -> float:
    """Return the seconds for the sentence vectors that are still to be worked out, going by a sample of the rows."""
    if data.text_features != "meaning":
        return 0.0
    model, step = SentenceModel.chosen(), len(data) // SAMPLED_ROWS + 1
    titles, descriptions = Wording.of(Structure.of(data.hierarchy), data.hierarchy)
    of_rows = sum(model.count_unread(texts_of(data.X[name].iloc[::step])) for name in data.text_columns)
    return (step * of_rows + model.count_unread(titles + descriptions)) * A_CHARACTER * seconds_a_multiplication()


def _size(data: Dataset, n_rows: int) -> Size:
    tree, n_texts = data.hierarchy.collapsed, len(data.text_columns)
    n_spanning = n_rows + len(tree) if n_texts else n_rows
    if n_texts and data.text_features == "words":
        width = count_straight(n_spanning, is_sparse=True)
    else:
        width = min(data.X.shape[1] + n_texts * (SENTENCE_WIDTH - 1), n_spanning)
    return Size(n_rows, len(tree.leaves), len(tree), width)


def _if_long(seconds: float) -> float | None:
    return seconds if seconds >= WORTH_SAYING else None
