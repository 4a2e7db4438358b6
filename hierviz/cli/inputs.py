"""The files that a command's flags name, read as the flags say."""

from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path

from hierviz.base import limits
from hierviz.base.errors import InputError
from hierviz.base.notices import Notice, Remedy, as_notices
from hierviz.base.text import read_bytes
from hierviz.data.tables.dataset import Dataset
from hierviz.data.tables.matching import align, label_fit, match_labels, spelt_as
from hierviz.data.tables.reading import Roles, load_source
from hierviz.data.tables.table import ReadOptions, parse_table
from hierviz.data.tables.unlabelled import unlabelled_dataset
from hierviz.data.trees import further
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.tabular.choice import TreeOptions
from hierviz.data.trees.tree import Hierarchy
from hierviz.features.meaning import language_caution
from hierviz.features.vocabulary import texts_of

_FLAGS = {
    Remedy.LEVELS: "--levels",
    Remedy.CROSSED: "--crossed",
    Remedy.TEXT: "--text",
    Remedy.NUMBERS: "--numbers",
    Remedy.VALIDATION: "--validation",
    Remedy.COPIES: "--copies",
    Remedy.KEEP_NA: "--keep-na",
    Remedy.OUTLIERS: "--outliers",
    Remedy.LEAVE_OUT: "--exclude",
}


def read_data(options: Namespace) -> tuple[Dataset, list[str]]:
    """Return the data on their tree, with the notices of both files."""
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
        text=_names(options.text) or None,
        validation=getattr(options, "validation", "unused"),
        copies=options.copies,
        outliers=options.outliers,
        cut=None if options.tree and not options.paths else options.cut,
        keep_na=options.keep_na,
        crossed=_names(options.crossed),
        numbers=_names(options.numbers),
        dates=_names(options.dates),
        test_value=getattr(options, "test_value", None),
    )
    source = load_source(options.data, roles, read_options(options))
    tree = source.hierarchy
    if options.tree:
        reading = parse_hierarchy(raw_tree, _tree_options(options), label_fit(source))
        tree, source = reading.hierarchy, replace(source, notices=(*reading.notices, *source.notices))
    data = _reading_text(align(source, match_labels(source, tree)), options.text_features)
    also, of_others = read_trees("--also", getattr(options, "also", None) or [], data)
    for name, other in also.items():
        if problem := further.fault(other, tree):
            raise InputError(f"--also {name}: The tree {problem}.")
        title = Path(name).stem if other.labels[0] == further.UNNAMED else other.labels[0]
        data = replace(data, also=(*data.also, further.named(other, title, tree)))
    return data, [*map(_with_flags, data.notices), *of_others]


def read_unlabelled(options: Namespace) -> tuple[Dataset, list[str]]:
    """Return a table without labels on its tree, with the notices of both files."""
    if not options.tree or options.label or options.levels or options.crossed or options.paths:
        raise InputError("--no-labels needs --tree, and no column of classes.")
    reading = parse_hierarchy(
        read_bytes(options.tree, limits.HIERARCHY_BYTES, "The hierarchy file"), _tree_options(options)
    )
    table = parse_table(read_bytes(options.data, limits.TABLE_BYTES, "The table"), read_options(options))
    roles = Roles(text=_names(options.text) or None, exclude=_names(options.exclude))
    data = unlabelled_dataset(table, roles, reading.hierarchy, Path(options.data).name, read_options(options))
    data = _reading_text(data, options.text_features)
    return data, [*reading.notices, *table.notices, *data.notices]


def _tree_options(options: Namespace) -> TreeOptions:
    cut, roles = None if options.paths else options.cut, _names(options.tree_roles) or None
    return TreeOptions(options.tree_format, options.tree_header, roles, cut, options.keep_na, options.tree_encoding)


def _reading_text(data: Dataset, text_features: str) -> Dataset:
    if text_features == "words":
        return data
    if not data.text_columns:
        raise InputError("--text-features meaning needs a column of text. Name one with --text.")
    cautions = {language_caution(texts_of(data.X[name])) for name in data.text_columns} - {""}
    return replace(data, text_features=text_features, notices=(*data.notices, *as_notices(cautions)))


def read_trees(flag: str, paths: list[str], data: Dataset) -> tuple[dict[str, Hierarchy], list[str]]:
    """Return trees by their files' names, with their classes spelt as the data spell them; and their notices."""
    trees, notices, names = {}, [], [Path(path).name for path in paths]
    for path, name in zip(paths, names, strict=True):
        try:
            reading = parse_hierarchy(read_bytes(path, limits.HIERARCHY_BYTES, "The file"), fit=label_fit(data))
        except InputError as error:
            raise InputError(f"{flag} {path}: {error}") from error
        trees[name if names.count(name) == 1 else path] = spelt_as(data, reading.hierarchy)
        notices += [f"{path}: {notice}" for notice in reading.notices]
    return trees, notices


def _names(listed: str | None) -> list[str]:
    return [name.strip() for name in listed.split(",")] if listed else []


def _with_flags(notice: Notice) -> str:
    return " ".join([notice, *(f"See {_FLAGS[remedy]}." for remedy in notice.remedies if remedy in _FLAGS)])


def read_options(options: Namespace) -> ReadOptions:
    return ReadOptions(**{field.name: getattr(options, field.name) for field in fields(ReadOptions)})
