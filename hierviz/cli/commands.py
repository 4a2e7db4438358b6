"""What each command does: a thin front on the code that the pages call."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path

from tqdm import tqdm

from hierviz import limits
from hierviz.arguments import check_choice, check_whole
from hierviz.catalogue import CATALOGUE
from hierviz.data.dataset import Dataset
from hierviz.data.examples import EXAMPLES
from hierviz.data.matching import align, label_fit, match_labels
from hierviz.data.reading import Roles, load_source
from hierviz.data.splits import hold_out
from hierviz.data.table import ReadOptions
from hierviz.errors import InputError
from hierviz.experiments import verdict
from hierviz.experiments.comparison import Comparison
from hierviz.experiments.papers import EXPERIMENTS
from hierviz.experiments.study import Study
from hierviz.exports import summary
from hierviz.exports.new_rows import MissingColumnsError, RowChoices, read_new_rows
from hierviz.exports.predictions import predict_table
from hierviz.exports.tables import csv_text
from hierviz.hierarchy.reading import parse_hierarchy
from hierviz.hierarchy.tabular.choice import TreeOptions
from hierviz.models.baselines import ignore_their_warnings
from hierviz.models.compiling import is_compiled
from hierviz.models.logit.presets import with_ard
from hierviz.models.logit.priors import DEFAULT_PRIOR
from hierviz.notices import Notice, Remedy
from hierviz.runs import file as run_file
from hierviz.runs.archive import check_writable, read_archive, write_atomically
from hierviz.runs.findings import cautions
from hierviz.runs.job import Job, Status
from hierviz.runs.run import Run
from hierviz.runs.runner import Runner
from hierviz.text import read_bytes

_FLAGS = {Remedy.KEEP_NA: "--keep-na", Remedy.OUTLIERS: "--outliers", Remedy.LEAVE_OUT: "--exclude"}


def fit(options: Namespace) -> int:
    """On Ctrl-C, what has been learnt so far is still reported and written."""
    target = _check_target(Path(options.out)) if options.out else None
    check_choice("--model", options.model, tuple(CATALOGUE))
    entry, (data, notices) = CATALOGUE[options.model], _read(options)
    for flag in ("ard", "sampler"):
        if getattr(options, flag) and not entry.priors:
            raise InputError(f"--{flag} is for the logit models, not {entry.title}.")
    settings: dict[str, object] = {"prior": with_ard(DEFAULT_PRIOR, True)} if options.ard else {}
    if options.sampler:
        settings["sampler"] = options.sampler
    split = hold_out(data, options.test_share, check_whole("--seed", options.seed, 0))
    run = Run.of(entry.build(data.hierarchy, random_state=options.seed, **settings), data, split, entry.title)
    _tell(notices)
    exit_status = 0
    try:
        with _progress_bar(run) as report:
            run.complete(report)
    except KeyboardInterrupt:
        exit_status = 130
    if run.snapshot is None:
        _tell(["Stopped before there were any results, so nothing was written."])
        return exit_status
    try:  # the file first, as Ctrl-C also ends whatever reads a pipe
        if target:
            write_atomically(target, run_file.KIND, run_file.encode_run(run, with_rows=options.with_rows))
    finally:
        print(json.dumps(summary.run_summary(run), indent=1) if options.json else summary.run_text(run))
    return exit_status


def predict(options: Namespace) -> int:
    run = run_file.load_run(options.run)
    raw = read_bytes(options.data, limits.TABLE_BYTES, "The table")
    choices = RowChoices(_read_options(options), options.stray_words, options.allow_missing)
    try:
        rows = read_new_rows(raw, run, choices)
    except MissingColumnsError as error:
        raise InputError(f"{error} To go on without it, pass --allow-missing.") from error
    predictions = predict_table(run.fitted, rows, options.confidence, cautions(run))
    _tell([*cautions(run), *rows.notices])
    sys.stdout.write(csv_text(predictions))
    return 0


def compare(options: Namespace) -> int:
    data, notices = _read(options)
    settings = {
        name: getattr(options, name) for name in ("train_size", "splits", "margin", "seed", "suggest", "thorough")
    }
    return _study(verdict.plan(data, options.model, **settings), notices, options)


def reproduce(options: Namespace) -> int:
    if options.name not in EXPERIMENTS:
        raise InputError(f"There is no experiment “{options.name}”. Choose from {', '.join(EXPERIMENTS)}.")
    experiment, data, notices = EXPERIMENTS[options.name], None, list[str]()
    if experiment.example is None and (options.data or options.example):
        raise InputError(f"{experiment.title} simulates its own data.")
    if options.data:
        data, notices = _read(options)
    elif experiment.example:
        check_choice("--example", key := options.example or experiment.example, tuple(EXAMPLES))
        if EXAMPLES[key].download:
            _tell([f"Downloading {EXAMPLES[key].download}, unless it is here already."])
        data = EXAMPLES[key].load()
    return _study(experiment.plan(data, options.full, check_whole("--seed", options.seed, 0)), notices, options)


def _study(study: Study, notices: list[str], options: Namespace) -> int:
    """On Ctrl-C or a failure, the fits that have finished are still reported."""
    ignore_their_warnings()
    comparison, runner = Comparison.plan(study, study.title, options.scheduler), Runner()
    _tell(notices)
    runner.submit(comparison)
    with _progress_bar(comparison) as report:
        runner.wait(comparison, report)
    if comparison.outcomes:
        print(
            json.dumps(summary.comparison_summary(comparison), indent=1)
            if options.json
            else summary.comparison_text(comparison)
        )
    if comparison.status == Status.FAILED:
        raise InputError(comparison.error)
    return 0 if comparison.status == Status.DONE else 130


def _check_target(path: Path) -> Path:
    """Before anything is read, so that no fit is wasted, and no slip overwrites the data. Links are followed."""
    target = Path(os.path.realpath(path))
    try:
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist.")
        size = target.stat().st_size
    except FileNotFoundError:
        pass
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    else:
        other = InputError(f"{path} exists and is not a run file, so it will not be overwritten.")
        if not target.is_file():
            raise other
        if not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
        if size:
            try:
                with read_archive(target, run_file.KIND, arrays=False):
                    pass
            except InputError:
                raise other from None
    check_writable(target)
    return target


def _read(options: Namespace) -> tuple[Dataset, list[str]]:
    """The data on their tree, with the notices of both files."""
    raw_tree = options.tree and read_bytes(options.tree, limits.HIERARCHY_BYTES, "The hierarchy file")
    roles = Roles(
        options.label,
        _names(options.levels),
        options.paths,
        exclude=_names(options.exclude),
        group=options.group,
        split=getattr(options, "split", None),
        stray_words=options.stray_words,
        categories=_names(options.categories),
        outliers=options.outliers,
        cut=None if options.tree and not options.paths else options.cut,
        keep_na=options.keep_na,
    )
    source = load_source(options.data, roles, _read_options(options))
    tree = source.hierarchy
    if options.tree:
        cut, tree_roles = None if options.paths else options.cut, _names(options.tree_roles) or None
        choices = TreeOptions(
            options.tree_format, options.tree_header, tree_roles, cut, options.keep_na, options.tree_encoding
        )
        reading = parse_hierarchy(raw_tree, choices, label_fit(source))
        tree, source = reading.hierarchy, replace(source, notices=(*reading.notices, *source.notices))
    data = align(source, match_labels(source, tree))
    return data, [_with_flags(notice) for notice in data.notices]


def _names(listed: str | None) -> list[str]:
    return [name.strip() for name in listed.split(",")] if listed else []


def _with_flags(notice: Notice) -> str:
    return " ".join([notice, *(f"See {_FLAGS[remedy]}." for remedy in notice.remedies if remedy in _FLAGS)])


def _read_options(options: Namespace) -> ReadOptions:
    return ReadOptions(**{field.name: getattr(options, field.name) for field in fields(ReadOptions)})


def _tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def _progress_bar(job: Job) -> Iterator[Callable[[], None]]:
    first = "Starting" if is_compiled() else "Starting (a first run compiles for about half a minute)"
    layout = "{percentage:3.0f}% |{bar:30}| {desc} [{elapsed}, {remaining} left]"
    with tqdm(
        total=1.0, desc=first, bar_format=layout, miniters=0, mininterval=0.2 if sys.stderr.isatty() else 5
    ) as bar:

        def report() -> None:
            bar.set_description_str(job.describe(), refresh=False)
            bar.n = job.progress
            bar.update(0)

        yield report
        report()
