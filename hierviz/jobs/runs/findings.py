"""How far a run can be trusted. The pages, the list of runs and every export say it from here."""

import math
from typing import NamedTuple

from hierviz.analysis.evaluation.by_class import never_predicted
from hierviz.analysis.evaluation.shrinkage import bracketed
from hierviz.base.errors import count
from hierviz.base.notices import Notice, Remedy, as_notices
from hierviz.jobs.job import Status
from hierviz.jobs.runs.run import Run
from hierviz.jobs.runs.snapshot import Snapshot
from hierviz.models.blend.plan import LDA
from hierviz.models.catalogue import entry_of, key_of
from hierviz.models.lda.fitted import FittedLDA

NO_INTERVALS = "There are no intervals, because the model takes rows to be independent, and these come in groups."
UNDERCONFIDENT = Notice(
    "The training rows are nearly separable, and the exact posterior's probabilities are then timid.",
    remedies={Remedy.SETTINGS: "The quick fit, under Settings, is bolder. That often scores better, but not always."},
)


class Pagel(NamedTuple):
    """corLDA's λ. The ends of its 95% interval are NaN if it has none."""

    name: str
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        form = ".3f" if self.high - self.low < 0.05 else ".2f"
        return f"{self.name} = {self.value:{form}}{bracketed(self.low, self.high, form)}"


def pagel_of(run: Run, snapshot: Snapshot) -> Pagel | None:
    """Return the λ of a corLDA, or of the one in a blend."""
    model = snapshot.fitted.members.get(LDA, snapshot.fitted)
    if not isinstance(model, FittedLDA) or not model.has_pagel:
        return None
    scales = model.solution.scales
    return Pagel(
        model.pagel_name, scales.pagel, *((math.nan,) * 2 if run.has_dependent_rows else scales.pagel_interval)
    )


def description(run: Run) -> str:
    """Describe the model, and the rows that it was given."""
    known = run.provenance
    rows = known.get("rows") or (
        f"{known['data']}: {known['train_rows']:,} training rows and {known['test_rows']:,} held out."
    )
    changed = f" What-if: {known['what_if']}." if known.get("what_if") else ""
    return f"{entry_of(run.estimator).title}{run.plan.variant} on {rows}{changed}"


def findings(run: Run) -> list[Notice]:
    """Return what a reader should know before the scores, the gravest first."""
    snapshot = run.snapshot
    if snapshot is None:
        return []
    if run.status in (Status.RUNNING, Status.WAITING):
        return [_so_far(run, snapshot)]
    if run.is_active:
        result = "approximate result" if snapshot.fitted.is_approximate else "result"
        return [Notice(f"Scoring the {result}. The scores will change.")]
    found, notices = snapshot.diagnostics, cautions(run)
    if run.provenance.get("has_no_labels"):
        return notices
    if found.verdict and found.verdict not in notices and not run.provenance.get("lacked_memory"):
        notices.append(found.verdict)
    if run.provenance.get("was_sharpened") and not (snapshot.fitted.is_approximate or snapshot.fitted.predicts_by_mean):
        notices.append(UNDERCONFIDENT)
    if snapshot.held_out and (unused := never_predicted(snapshot.held_out, snapshot.fitted.hierarchy)):
        tree = snapshot.fitted.hierarchy
        named = tree.mention(unused, 2 if tree.titles else 5)
        notices.append(Notice(f"Never predicted, though among the held-out rows: {named}.", "info", unused))
    return [*notices, *as_notices(filter(None, [run.estimator.unused_links, *snapshot.fitted.remarks]))]


def cautions(run: Run) -> list[Notice]:
    """Return the warnings that must travel with anything that is taken from a run."""
    flattering = [Notice(words, "warning") for words in run.provenance.get("cautions", ())]
    return [*_flaws(run).values(), *flattering]


def what_it_holds(run: Run) -> str:
    """Return what to know of a run file without its rows, or nothing."""
    words = [part.disclosure for part in run.fitted.encoder.parts if part.disclosure]
    if run.fitted.changes_without_rows:
        words.append(
            "An earlier release built this model from its rows. Without them it is rebuilt, and its probabilities "
            "change."
        )
    return " ".join(words)


def flaw(run: Run) -> str:
    """Name a run's gravest flaw in a few words, for a list, or return "" if it has none."""
    return next(iter(_flaws(run)), "")


def differences(first: Run, second: Run) -> list[Notice]:
    """Say why the scores of two runs cannot simply be set against each other, or what else differs."""
    ours, theirs = (run.provenance.get("inputs") for run in (first, second))
    if not ours or not theirs:
        return [Notice("One of these runs does not say which rows it had, so their scores may not compare.", "warning")]
    if ours["data"] != theirs["data"]:
        return [Notice("These runs were made on different data, so their scores do not compare.", "warning")]
    if ours["split"] != theirs["split"]:
        return [Notice("These runs were scored on different rows. Compare gives a paired comparison.", "warning")]
    own, other = (run.fitted.plan.settings if run.snapshot else run.plan.settings for run in (first, second))
    trees = ["the tree"] if ours["tree"] != theirs["tree"] else []
    if key_of(first.estimator) != key_of(second.estimator):
        differing = ["the model", *trees]
    else:
        words = {"random_state": "the seed", "prior": "the prior", "also": "the further trees"}
        names = [name for name in own | other if own.get(name) != other.get(name)]
        differing = trees + [words.get(name, name.replace("_", " ")) for name in names]
    return [Notice(f"These runs had the same rows. They differ in: {', '.join(differing) or 'nothing'}.")]


def _flaws(run: Run) -> dict[str, Notice]:
    snapshot, flaws = run.snapshot, {}
    if snapshot is None or run.provenance.get("has_no_labels"):  # then it is the prior's centre, and has a caution
        return {}
    found = snapshot.diagnostics
    verdict = found.verdict
    if verdict and run.shows_quick_answer:
        verdict = Notice(verdict, verdict.kind, remedies={Remedy.CONTINUE: "Run the sampler for exact draws."})
    if verdict and run.provenance.get("lacked_memory"):
        why = "The sampler needs more memory than a fit may have (HIERVIZ_FIT_MEMORY_MB), so this is the quick fit."
        verdict = Notice(f"{why} {verdict}", verdict.kind)
    if found.flaw and verdict:
        flaws[found.flaw] = verdict
    if not run.has_ended and not run.shows_quick_answer:
        words = f"This fit has not run to its end: {run.describe().lower()}."
        flaws["unfinished"] = Notice(words, "info" if found.converged else "warning")
    if snapshot.held_out and snapshot.guess:
        in_errors, in_probability = snapshot.held_out.clearly_beats(snapshot.guess)
        if not in_errors:
            errors = f"{snapshot.held_out.error_rate:.1%} against {snapshot.guess.error_rate:.1%}"
            rows = count(len(snapshot.held_out), "held-out row")
            words = f"It is not clearly better than guessing the commonest class: it errs on {errors}, of {rows}."
            if in_probability:
                words += " Its probabilities are better than the class frequencies, though."
            flaws["errs as guessing does" if in_probability else "no better than guessing"] = Notice(words, "warning")
    if snapshot.fitted.is_approximate and verdict and not found.flaw:
        flaws["approximate"] = verdict
    return flaws


def _so_far(run: Run, snapshot: Snapshot) -> Notice:
    found = snapshot.diagnostics
    if run.has_whole_quick_answer:
        return Notice("This is a quick, approximate answer. The sampler's replaces it once the chains have warmed up.")
    if snapshot.fitted.is_approximate:
        return Notice("Still fitting, approximately. The scores will change.")
    if found.quantities is None:
        return Notice("Still fitting. The scores will change.")
    agreement = "" if math.isnan(found.max_rhat) else f"R-hat {found.max_rhat:.3f} and "
    return Notice(f"Still drawing. So far, at worst: {agreement}{found.min_ess:,.0f} effective draws.")
