"""The entries of corLDA, its flat form, and the blend."""

from functools import partial

from hierviz.models.blend.cost import blend_wait
from hierviz.models.blend.estimator import Blend
from hierviz.models.catalogue.entry import EVERY_MODELS_VIEWS, USE_NAMES, Entry, Setting
from hierviz.models.lda.estimators import LDA, CorLDA

_USE_LENGTHS = Setting(
    "use_lengths", "Use branch lengths", "If the tree has them, a longer branch lets a class's mean move further."
)
_lda = partial(Entry, family="Discriminant analysis", playground_tau=1.6)

ENTRIES = {
    "corlda": _lda(
        "corLDA",
        "Discriminant analysis, with a prior that makes related classes' means alike.",
        CorLDA,
        settings=(_USE_LENGTHS,),
        views=("means", "lambda", "shrinkage", *EVERY_MODELS_VIEWS),
        flat="lda",
    ),
    "lda": _lda("LDA", "Discriminant analysis that ignores the tree.", LDA, views=("means", *EVERY_MODELS_VIEWS)),
    "blend": Entry(
        "Blend",
        "Both corMNL and corLDA, weighted by how well each predicts.",
        Blend,
        family="Blend",
        settings=(USE_NAMES, _USE_LENGTHS),
        wait=blend_wait,
        flat="blend",
    ),
}
