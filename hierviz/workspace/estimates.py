"""How long a job will take, before it is planned. Only quick fits that find the mode are both slow and predictable."""

from hierviz.base.threads import core_count
from hierviz.data.tables.dataset import Dataset
from hierviz.features.sentences import SentenceModel
from hierviz.features.vocabulary import texts_of
from hierviz.jobs.comparisons.study import Study
from hierviz.models.catalogue import entry_named
from hierviz.models.logit.basis import count_straight
from hierviz.models.logit.mode.cost import mode_seconds, seconds_a_multiplication
from hierviz.models.logit.mode.method import suits_mode
from hierviz.models.logit.titles import Wording
from hierviz.models.structure import Structure
from hierviz.workspace.inputs import Inputs

SENTENCE_WIDTH, A_CHARACTER = 384, 4e6
"""The default sentence model's numbers for a text, and its multiplications for a character."""
SAMPLED_ROWS = 1_000
WORTH_SAYING = 5.0
"""The fewest seconds that get an estimate."""


def of_fit(now: Inputs) -> float | None:
    """Return the seconds until the next fit has its quick answer."""
    if not entry_named(now.setup.fit.model).priors:
        return None
    data, split = now.to_fit
    return _if_long(_of_reading(data) + of_quick_fit(data, len(split.train)))


def of_study(study: Study) -> float | None:
    are_quick = all(arm.settings.get("sampler") == "quick" and not arm.learns_its_tree for arm in study.arms)
    if study.data is None or study.kind != "verdict" or not are_quick:
        return None
    of_fits = len(study.cells) * of_quick_fit(study.data, study.levels[0]) / core_count()
    return _if_long(_of_reading(study.data) + of_fits)


def _of_reading(data: Dataset) -> float:
    """Return the seconds for the sentence vectors that are still to be worked out, going by a sample of the rows."""
    if data.text_features != "meaning":
        return 0.0
    model, step = SentenceModel.chosen(), len(data) // SAMPLED_ROWS + 1
    titles, descriptions = Wording.of(Structure.of(data.hierarchy), data.hierarchy)
    of_rows = sum(model.count_unread(texts_of(data.X[name].iloc[::step])) for name in data.text_columns)
    return (step * of_rows + model.count_unread(titles + descriptions)) * A_CHARACTER * seconds_a_multiplication()


def of_quick_fit(data: Dataset, n_rows: int) -> float:
    tree, n_texts = data.hierarchy.collapsed, len(data.text_columns)
    n_spanning = n_rows + len(tree) if n_texts else n_rows
    if n_texts and data.text_features == "words":
        width = count_straight(n_spanning, is_sparse=True)
    else:
        width = min(data.X.shape[1] + n_texts * (SENTENCE_WIDTH - 1), n_spanning)
    if not n_texts and not suits_mode(n_rows, len(tree.leaves), width):
        return 0.0
    return mode_seconds(n_rows, len(tree.leaves), len(tree), width)


def _if_long(seconds: float) -> float | None:
    return seconds if seconds >= WORTH_SAYING else None
