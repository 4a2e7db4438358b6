"""The command line. With no command, it starts the app."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from hierviz.base.errors import InputError
from hierviz.base.folders import APP_FOLDER


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        return _serve(arguments)
    options = _parser().parse_args(arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")

    module = import_module(f"hierviz.cli.{'course' if options.command == 'course' else 'commands'}")  # slow to import
    try:
        exit_status = int(getattr(module, options.command.replace("-", "_"))(options))
        sys.stdout.flush()
        return exit_status
    except InputError as error:
        print(f"hierviz: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`
        _drop_output()
        return 141
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _drop_output()
        print(f"hierviz: The output is incomplete, because it could not be written: {error.strerror}.", file=sys.stderr)
        return 2


def _drop_output() -> None:
    """Let go of what is buffered, which Python would try to write again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _serve(flags: list[str]) -> int:
    from streamlit.web import cli

    return int(cli.main(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="hierviz") or 0)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "hierviz", description="With no command, start the app. Streamlit's flags, such as --server.port, pass through."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    fit = commands.add_parser("fit", help="fit a model and score it on held-out rows")
    _add_data(fit)
    fit.add_argument("--no-labels", action="store_true", help="classify text from the tree's titles alone, untested")
    fit.add_argument(
        "--model",
        default="cormnl",
        help="cormnl (the default), treemnl, mnl, corlda, lda, blend, hierarchical-rbm, rbm, drbm, hdrbm, hrbms, "
        "hrbmh or hhrbm",
    )
    fit.add_argument("--ard", action="store_true", help="give each feature a scale of its own, in a logit model")
    fit.add_argument("--sampler", help="of a logit model: auto (the default), quick (approximate), slice or hmc")
    fit.add_argument("--boundaries", help="of a logit model: straight (the default), curved or auto")
    _add_split(fit)
    fit.add_argument("--test-share", type=float, default=0.25, metavar="SHARE", help="of the rows, to hold out (0.25)")
    fit.add_argument("--out", metavar="RUN", help="write the run to this file")
    fit.add_argument("--with-rows", action="store_true", help="include the data in that file")
    fit.add_argument("--no-folds", action="store_true", help="skip the five further fits that predict --accuracy uses")
    _add_common(fit)

    predict = commands.add_parser("predict", help="predict new rows with a saved run, as CSV on standard output")
    predict.add_argument("run", metavar="RUN")
    predict.add_argument("data", metavar="DATA")
    predict.add_argument("--confidence", type=float, default=0.8, help="that the sure node must reach (0.8)")
    predict.add_argument("--top", type=int, metavar="N", help="list the N likeliest classes, in place of every node")
    predict.add_argument(
        "--accuracy", type=float, metavar="SHARE", help="mark the rows to accept, so that this share of them is right"
    )
    predict.add_argument("--allow-missing", action="store_true", help="take a column that the table lacks as empty")
    _add_reading(predict).add_argument("--stray-words", choices=("refuse", "empty"), help="in a numeric column")

    check = commands.add_parser("check", help="which groups do the data support, and which classes seem misplaced?")
    _add_data(check)
    _add_split(check)
    check.add_argument(
        "--test-share",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="of the rows, to leave unread (0; the app leaves 0.25)",
    )
    check.add_argument("--out", metavar="MENDED", help="write the mended tree to this .nwk, .txt or .json file")
    _add_common(check)

    compare = commands.add_parser("compare", help="does the tree help?")
    _add_data(compare)
    compare.add_argument("--model", default="cormnl", help="the model that uses the tree (cormnl)")
    learnt = compare.add_mutually_exclusive_group()
    learnt.add_argument("--suggest", action="store_true", help="test a tree learnt from each split's training rows")
    learnt.add_argument("--mend", action="store_true", help="test the tree as each split's training rows would mend it")
    compare.add_argument("--against", action="append", default=[], metavar="FILE", help="a rival tree; may be repeated")
    compare.add_argument(
        "--train-size", type=int, metavar="N", help="training rows (three quarters of all, up to 1,000)"
    )
    compare.add_argument("--splits", type=int, default=12, metavar="N", help="repeated splits (12)")
    compare.add_argument(
        "--margin", type=float, default=0.02, help="the log-probability that counts as negligible (0.02)"
    )
    compare.add_argument(
        "--thorough", action="store_true", help="run the sampler to convergence, in place of quick fits"
    )
    _add_common(compare, cluster=True)

    commands.add_parser("fetch-model", help="download the sentence model, to predict with a run that reads meaning")

    course = commands.add_parser("course", help="write the lessons as a static site, which needs no server")
    course.add_argument("folder", metavar="FOLDER")
    course.add_argument(
        "lessons", nargs="*", metavar="LESSON", help="a built-in lesson's key, or a file (all built-in)"
    )

    reproduce = commands.add_parser("reproduce", help="rerun an experiment from the papers")
    reproduce.add_argument(
        "name",
        metavar="NAME",
        help="shahbaba-table1 to -table4, chen-table1, chen-table2, chen-figure4a or chen-figure4b",
    )
    reproduce.add_argument("--full", action="store_true", help="run the full size, not the quick one")
    reproduce.add_argument(
        "--example", metavar="NAME", help="use this example's data: penguins, digits, mnist or newsgroups"
    )
    _add_data(reproduce, optional=True)
    _add_common(reproduce, cluster=True)
    return parser


def _add_data(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "--data" if optional else "data",
        metavar="DATA",
        help="a table: CSV, TSV, JSON, xlsx or Parquet, perhaps packed",
    )
    parser.add_argument("--label", metavar="COL", help="the column of classes")
    parser.add_argument("--tree", metavar="FILE", help="the hierarchy, in any format")
    parser.add_argument(
        "--levels", metavar="A,B,C", help="columns from the widest group down to the class, which give the tree"
    )
    parser.add_argument("--crossed", metavar="A,B", help="columns that each group the classes, and each give a tree")
    if not optional:
        parser.add_argument("--also", action="append", metavar="FILE", help="a further tree; may be repeated")
    parser.add_argument("--paths", metavar="COL", help="a column of paths, which give the tree")
    parser.add_argument(
        "--cut",
        metavar="AT",
        help='read the paths, or the tree file, as codes: cut at separators (".") or lengths (2,4)',
    )
    parser.add_argument("--group", metavar="COL", help="rows of one group stay on one side of a split")
    parser.add_argument(
        "--copies", choices=("together", "apart"), default="together", help="where the copies of a row fall in a split"
    )
    parser.add_argument("--exclude", metavar="A,B", help="columns that are not features")
    parser.add_argument("--text", metavar="A,B", help="columns of free text, whose words become features")
    parser.add_argument(
        "--text-features",
        choices=("words", "meaning"),
        default="words",
        help="read text by its words (the default), or by a sentence model that is downloaded once (91 MB)",
    )
    reading = _add_reading(parser)
    reading.add_argument(
        "--stray-words", choices=("refuse", "empty", "categories"), default="refuse", help="in a numeric column"
    )
    reading.add_argument("--categories", metavar="A,B", help="numeric columns to read as categories")
    reading.add_argument("--numbers", metavar="A,B", help="columns to read as numbers, with words as empty cells")
    reading.add_argument("--dates", metavar="A,B", help="columns to read as dates, with words as empty cells")
    reading.add_argument(
        "--outliers", choices=("keep", "empty", "clip"), default="keep", help="cells far from the rest of their column"
    )
    reading.add_argument("--keep-na", action="store_true", help="NA at the end of a path is a name, not an empty rank")
    reading.add_argument(
        "--tree-roles", metavar="A,B", help="for each column of the tree: level, path, id, parent, name or unused"
    )
    reading.add_argument("--tree-encoding")
    reading.add_argument(
        "--tree-format",
        metavar="FORMAT",
        help="newick, outline, paths, levels, parent-child, child-parent, json, yaml or list",
    )
    reading.add_argument(
        "--tree-header", action=argparse.BooleanOptionalAction, help="whether the tree's first row names its columns"
    )


def _add_split(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--split", metavar="COL", help='a column that says "train" or "test"')
    parser.add_argument("--test-value", metavar="VALUE", help='what it has in the held-out rows, if not "test"')
    parser.add_argument(
        "--validation", choices=("unused", "train", "test"), default="unused", help="what its validation rows are for"
    )


def _add_reading(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("to correct how a file is read")
    group.add_argument("--encoding")
    group.add_argument("--delimiter")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK")
    group.add_argument("--header-row", type=int, metavar="LINE", help="counted from 1; 0 if there is none")
    group.add_argument("--sheet")
    group.add_argument("--date-order", choices=("dmy", "mdy"), help="for dates such as 01/02/2023")
    return group


def _add_common(parser: argparse.ArgumentParser, *, cluster: bool = False) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    if cluster:
        parser.add_argument(
            "--scheduler", metavar="ADDRESS", help="run the fits on this Dask cluster (or set HIERVIZ_SCHEDULER)"
        )
