"""The Playground's fits as runs of their own, with any τ held as it is on screen."""

from hierviz.base.digests import digest
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.run import Run
from hierviz.models.logit.held_prior import held_prior
from hierviz.models.logit.posterior import Posterior
from hierviz.teaching.playground import link
from hierviz.teaching.playground.results import Results


def origin(results: Results, key: str) -> str:
    """Name a fit by all that it depends on, so that it is known again after a reload or a restart."""
    return digest(link.to_query(results.scenario.seen_by(key)), _held(results, key), results.runs[key].steps_taken)


def as_run(results: Results, key: str) -> Run:
    """Return a copy of a fit. With a logit model's τ held, it is a new run, to sample what is approximate here."""
    run, learnt, held = results.runs[key], results.learnt[key].fitted, _held(results, key)
    if held and isinstance(learnt, Posterior):
        kept = run.afresh(run.name, prior=held_prior(learnt, results.taus | held))
    else:
        shown = run.fork()
        shown.snapshot = results.shown[key]
        kept = read_run(run_bytes(shown, with_rows=True))
        if held:
            caution = "Its τ was held by hand in the Playground. A further fit leaves τ to the data."
            kept.provenance = kept.provenance | {"cautions": [caution]}
    kept.name = f"Playground {run.name}{', τ held' if held else ''}"
    kept.provenance = kept.provenance | {"origin": origin(results, key)}
    return kept


def _held(results: Results, key: str) -> dict[str, float]:
    return results.held if key == results.scenario.pooling_model else {}
