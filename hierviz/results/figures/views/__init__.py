"""Every chart of a run, by the name that the catalogue uses. Pages and reports both draw from this table."""

from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.catalogue import entry_of
from hierviz.results.figures.views import confidence, lda, logit, pooling, predictions, rbm, shrinkage, tree_map
from hierviz.results.figures.views.base import View

VIEWS: dict[str, View] = {
    name: view
    for module in (tree_map, predictions, confidence, shrinkage, logit, pooling, lda, rbm)
    for name, view in module.VIEWS.items()
}


def views_of(run: Run, snapshot: Snapshot) -> dict[str, View]:
    """Return the charts that its catalogue entry names. Every model also has the map, which is shown apart."""
    return {name: VIEWS[name] for name in entry_of(run.estimator).views if VIEWS[name].applies(run, snapshot)}
