"""Where `--out` may write. It is checked before anything is read, so that no work is wasted and no slip loses data."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from hierviz.base.errors import InputError
from hierviz.data.trees.reading import read_hierarchy
from hierviz.data.trees.tree import Hierarchy
from hierviz.jobs.runs import file as run_file
from hierviz.jobs.storage.archive import check_writable, read_archive, replacing
from hierviz.results.exports.trees import WRITERS, lost_in_writing


def for_run(path: str) -> Path:
    def open_run(target: Path) -> None:
        with read_archive(target, run_file.KIND, arrays=False):
            pass

    return _checked(Path(path), "a run file", open_run)


def for_tree(path: str, inputs: Iterable[str | None]) -> Callable[[Hierarchy], str]:
    """Return a writer of a tree to the path, in the format of its ending. It returns what that format lost."""
    forms = {writer.suffix: form for form, writer in WRITERS.items()} | {".newick": "newick", ".tre": "newick"}
    if (form := forms.get(Path(path).suffix.lower())) is None:
        raise InputError(f"The name after --out must end in one of {', '.join(forms)}, which gives its format.")
    if os.path.realpath(path) in map(os.path.realpath, filter(None, inputs)):
        raise InputError(f"{path} is one of the files to read, so it will not be overwritten.")

    def open_tree(target: Path) -> None:
        tree = read_hierarchy(target, format=None if form == "csv" else form)
        if WRITERS[form].write(tree).strip().encode() != target.read_bytes().strip():
            raise InputError("It would not be written so.")

    def write(tree: Hierarchy) -> str:
        with replacing(target) as file:
            file.write(WRITERS[form].write(tree).encode())
        return lost_in_writing(tree, form)

    target = _checked(Path(path), "a tree as hierviz writes it", open_tree)
    return write


def _checked(path: Path, kind: str, open_it: Callable[[Path], None]) -> Path:
    """Return the target, with links followed. A file that is there is replaced only if it opens as that kind."""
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
        other = InputError(f"{path} exists and is not {kind}, so it will not be overwritten.")
        if not target.is_file():
            raise other
        if not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
        if size:
            try:
                open_it(target)
            except InputError:
                raise other from None
    check_writable(target)
    return target
