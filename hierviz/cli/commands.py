"""What each command does: a thin front on the code that the pages call."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from tqdm import tqdm

from hierviz.analysis.checking.check import check_rows
from hierviz.analysis.checking.findings import DRAWN_ALONE, Findings
from hierviz.analysis.evaluation.acceptance import check_target
from hierviz.base import limits
from hierviz.base.arguments import check_choice, check_whole
from hierviz.base.errors import InputError, listing
from hierviz.base.text import read_bytes
from hierviz.cli import targets
from hierviz.cli.inputs import read_data, read_options, read_trees, read_unlabelled
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.splits import hold_out
from hierviz.data.trees import further
from hierviz.data.trees.formats import newick
from hierviz.data.trees.tree import Hierarchy
from hierviz.features.sentences import SentenceModel
from hierviz.jobs.comparisons import verdict
from hierviz.jobs.comparisons.comparison import Comparison
from hierviz.jobs.comparisons.papers import EXPERIMENTS
from hierviz.jobs.comparisons.study import Study
from hierviz.jobs.job import Job, Status
from hierviz.jobs.runner import Runner
from hierviz.jobs.runs import file as run_file
from hierviz.jobs.runs.findings import cautions, what_it_holds
from hierviz.jobs.runs.follow_ups import FollowUp
from hierviz.jobs.runs.refits import acceptance_of, can_refit
from hierviz.jobs.runs.run import Run
from hierviz.jobs.storage.archive import write_atomically
from hierviz.models.baselines import ignore_their_warnings
from hierviz.models.catalogue import CATALOGUE, entry_named
from hierviz.models.compiling import is_compiled
from hierviz.models.logit.presets import with_ard
from hierviz.results.exports import summary
from hierviz.results.exports.new_rows import MissingColumnsError, RowChoices, read_new_rows
from hierviz.results.exports.predictions import Layout, predictions_csv
from hierviz.results.exports.tally import Tally, describe_scores


def fit(options: Namespace) -> int:
    """Fit and score a model. On Ctrl-C, what has been learnt so far is still reported and written."""
    target = targets.for_run(options.out) if options.out else None
    check_choice("--model", options.model, tuple(CATALOGUE))
    entry, (data, notices) = CATALOGUE[options.model], (read_unlabelled if options.no_labels else read_data)(options)
    for flag in ("ard", "sampler", "boundaries", "no_labels"):
        if getattr(options, flag) and not entry.priors:
            raise InputError(f"--{flag.replace('_', '-')} is for the logit models, not {entry.title}.")
    if data.text_features == "meaning" and "text_features" not in entry.defaults:
        raise InputError(f"{entry.title} reads text only as words, so it cannot take --text-features meaning.")
    settings = {name: value for name in ("sampler", "boundaries") if (value := getattr(options, name))}
    if options.no_labels:
        settings["sampler"] = "quick"
    if options.ard:
        settings["prior"] = with_ard(entry.named_prior("default")["prior"], True)
    settings |= entry.with_trees(_further_trees(options, data, notices))
    split = hold_out(data, options.test_share, check_whole("--seed", options.seed, 0))
    estimator = entry.build(data.hierarchy, random_state=options.seed, **settings).reading_text(data.text_features)
    run = Run.within_memory(estimator, data, split, entry.title)
    if target and run.plan.exposure and not options.with_rows:
        raise InputError(f"This run can be saved only with its rows, by --with-rows. {run.plan.exposure}")
    _tell(notices)
    exit_status = 0
    try:
        with _progress_bar(run) as report:
            run.complete(report)
        if target and not options.no_folds:
            _fit_folds(run)
    except KeyboardInterrupt:
        exit_status = 130
    if run.snapshot is None:
        _tell(["Stopped before there were any results, so nothing was written."])
        return exit_status
    try:  # the file first, as Ctrl-C also ends whatever reads a pipe
        if target:
            write_atomically(target, run_file.KIND, run_file.encode_run(run, with_rows=options.with_rows))
            _tell(f"{target.name}: {words}" for words in [what_it_holds(run)] if words)
    finally:
        print(json.dumps(summary.run_summary(run), indent=1) if options.json else summary.run_text(run))
    return exit_status


def predict(options: Namespace) -> int:
    run = run_file.load_run(options.run)
    layout = Layout(options.confidence, options.top, cautions=cautions(run))
    if options.accuracy is not None:
        check_target(options.accuracy)
    try:
        choices = RowChoices(read_options(options), options.stray_words, options.allow_missing)
        rows = read_new_rows(read_bytes(options.data, limits.TABLE_BYTES, "The table"), run, choices)
    except MissingColumnsError as error:
        raise InputError(f"{error} To go on without it, pass --allow-missing.") from error
    _tell([*layout.cautions, *rows.notices])
    if options.accuracy is not None:
        if run.out_of_fold is None:
            _fit_folds(run)
        layout = replace(layout, acceptance=acceptance_of(run, options.accuracy))
    tally = Tally(rows)
    with tqdm(total=len(rows), unit=" rows", delay=1, mininterval=_bar_interval()) as bar:
        for chunk, lines in predictions_csv(rows, layout):
            sys.stdout.write(lines)
            tally.add(chunk)
            bar.update(len(chunk.probabilities))
    remarks = [tally.of_novelty, "" if (scores := tally.scores()) is None else describe_scores(scores)]
    if layout.acceptance is not None:
        remarks += [tally.of_acceptance(layout.acceptance), layout.acceptance.grounds]
    _tell(filter(None, remarks))
    return 0


def _fit_folds(run: Run) -> None:
    """Give a run its out-of-fold predictions, where it can have them. Ctrl-C leaves it without."""
    if can_refit(run):
        folds, runner = FollowUp.of_folds(run), Runner()
        runner.submit(folds)
        with _progress_bar(folds) as report:
            runner.wait(folds, report)
        if folds.status == Status.STOPPED:
            raise KeyboardInterrupt
        _tell([f"No folds could be fitted, to choose a threshold on. {folds.error}"] if folds.error else [])


def check(options: Namespace) -> int:
    write = targets.for_tree(options.out, [options.data, options.tree, *(options.also or [])]) if options.out else None
    data, notices = read_data(options)
    split = hold_out(data, options.test_share, check_whole("--seed", options.seed, 0))
    train = data.take(split.train)
    if data.hierarchy.links:
        notices.append(DRAWN_ALONE)
    _tell(notices)
    result = check_rows(data.hierarchy, train.X, train.y, options.seed, train.units, data.text_features)
    found = Findings.of(result)
    if write:
        _tell(filter(None, [write(result.mended)]))
    if write and found.moves:
        _tell(["These rows would flatter the mended tree. For a fair verdict, use `hierviz compare --mend`."])
    if found.is_beyond_mending:
        _tell(["No small change mends this tree. To try one that the data suggest, use `hierviz compare --suggest`."])
    values = summary.check_summary(found) | {"mended": newick.write(result.mended).strip(), "notices": notices}
    texts = [summary.check_text(found)]
    for name, tree in zip(further.checked_names(data.also, data.hierarchy), data.also, strict=True):
        other = Findings.of(result.for_tree(further.completed(tree, data.hierarchy)))
        values["also"] = [*values.get("also", []), {"name": name} | summary.check_summary(other)]
        texts.append(f"The further tree {listing([name])}\n\n{summary.check_text(other)}")
    print(json.dumps(values, indent=1) if options.json else "\n\n\n".join(texts))
    return 0


def compare(options: Namespace) -> int:
    data, notices = read_data(options)
    rivals, of_rivals = read_trees("--against", options.against, data)
    also = _further_trees(options, data, notices)
    names = ("train_size", "splits", "margin", "seed", "suggest", "mend", "thorough")
    study = verdict.plan(
        data, options.model, against=rivals, also=also, **{name: getattr(options, name) for name in names}
    )
    return _study(study, [*notices, *of_rivals], options)


def fetch_model(options: Namespace) -> int:
    model = SentenceModel.chosen()
    model.fetch()
    print(model.identity)
    return 0


def reproduce(options: Namespace) -> int:
    if options.name not in EXPERIMENTS:
        raise InputError(f"There is no experiment “{options.name}”. Choose from {', '.join(EXPERIMENTS)}.")
    experiment, data, notices = EXPERIMENTS[options.name], None, list[str]()
    if experiment.example is None and (options.data or options.example):
        raise InputError(f"{experiment.title} simulates its own data.")
    if options.data:
        data, notices = read_data(options)
    elif experiment.example:
        check_choice("--example", key := options.example or experiment.example, tuple(EXAMPLES))
        if EXAMPLES[key].download:
            _tell([f"Downloading {EXAMPLES[key].download}, unless it is here already."])
        data = EXAMPLES[key].load()
    return _study(experiment.plan(data, options.full, check_whole("--seed", options.seed, 0)), notices, options)


def _further_trees(options: Namespace, data: Dataset, notices: list[str]) -> tuple[Hierarchy, ...]:
    entry = entry_named(options.model)
    if data.also and not entry.estimator.sums_groups:
        notices.append(f"{entry.title} takes no further tree, so it does without those.")
        return ()
    return data.also


def _study(study: Study, notices: list[str], options: Namespace) -> int:
    """Run a comparison. On Ctrl-C or a failure, the fits that have finished are still reported."""
    ignore_their_warnings()
    comparison, runner = Comparison.plan(study, study.title, options.scheduler), Runner()
    _tell(notices)
    runner.submit(comparison)
    with _progress_bar(comparison) as report:
        runner.wait(comparison, report)
    if comparison.outcomes and options.json:
        print(json.dumps(summary.comparison_summary(comparison), indent=1))
    elif comparison.outcomes:
        print(summary.comparison_text(comparison))
    if comparison.status == Status.FAILED:
        raise InputError(comparison.error)
    return 0 if comparison.status == Status.DONE else 130


def _tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def _bar_interval() -> float:
    return 0.2 if sys.stderr.isatty() else 5


@contextmanager
def _progress_bar(job: Job) -> Iterator[Callable[[], None]]:
    first = "Starting" if is_compiled() else "Starting (a first run compiles for about a minute)"
    layout = "{percentage:3.0f}% |{bar:30}| {desc} [{elapsed}, {remaining} left]"
    with tqdm(total=1.0, desc=first, bar_format=layout, miniters=0, mininterval=_bar_interval()) as bar:

        def report() -> None:
            bar.set_description_str(job.describe(), refresh=False)
            bar.n = job.progress
            bar.update(0)

        yield report
        report()
