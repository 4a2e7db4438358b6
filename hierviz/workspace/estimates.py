"""How long a job will take, before it is planned. A model with no estimate tells only by its pace."""

from hierviz.base.threads import core_count
from hierviz.data.tables.dataset import Dataset
from hierviz.features.sentences import SentenceModel
from hierviz.features.vocabulary import texts_of
from hierviz.jobs.comparisons.study import Study
from hierviz.models.catalogue import entry_of
from hierviz.models.cost import Size, Wait, seconds_a_multiplication
from hierviz.models.estimator import TreeClassifier
from hierviz.models.logit.basis import count_straight
from hierviz.models.logit.cost import quick_seconds
from hierviz.models.logit.titles import Wording
from hierviz.models.structure import Structure

SENTENCE_WIDTH, A_CHARACTER = 384, 4e6
"""The default sentence model's numbers for a text, and its multiplications for a character."""
SAMPLED_ROWS = 1_000
WORTH_SAYING = 5.0
"""The fewest seconds that get an estimate."""


def of_fit(estimator: TreeClassifier, data: Dataset, n_rows: int) -> Wait:
    answer, sampler = entry_of(estimator).wait(estimator, _size(data, n_rows))
    return Wait(None if answer is None else _if_long(_of_reading(data) + answer), _if_long(sampler or 0.0))


def of_study(study: Study) -> float | None:
    are_quick = all(arm.settings.get("sampler") == "quick" and not arm.learns_its_tree for arm in study.arms)
    if study.data is None or study.kind != "verdict" or not are_quick:
        return None
    of_fits = len(study.cells) * quick_seconds(_size(study.data, study.levels[0])) / core_count()
    return _if_long(_of_reading(study.data) + of_fits)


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
    return Size(n_rows, len(tree.leaves), len(tree), width, data.text_features if n_texts else None)


def _if_long(seconds: float) -> float | None:
    return seconds if seconds >= WORTH_SAYING else None
