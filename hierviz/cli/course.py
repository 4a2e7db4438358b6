"""`hierviz course`: the lessons as a static site."""

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from hierviz.base.errors import InputError, listing
from hierviz.base.text import fresh, read_bytes
from hierviz.jobs.storage.archive import replacing
from hierviz.results.exports.names import file_name
from hierviz.teaching.lessons import own_file
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.lesson import Lesson
from hierviz.ui.standalone import site


def course(options: Namespace) -> int:
    folder, pages = Path(options.folder), dict(site.pages(_lessons(options.lessons or list(LESSONS))))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if others := [name for name in pages if not _may_write(folder / name)]:
            raise InputError(f"{folder} has {listing(others)}, which hierviz did not write and will not overwrite.")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    for name, write in tqdm(pages.items(), "Fitting and drawing", unit="page", leave=False, disable=None):
        page = write()
        with replacing(folder / name) as file:
            file.write(page.encode())
    print(f"Open {folder / site.INDEX}")
    return 0


def _lessons(asked: list[str]) -> dict[str, Lesson]:
    """Return lessons by the names of their pages, from built-in lessons' keys and from files."""
    lessons: dict[str, Lesson] = {}
    for item in asked:
        if item not in LESSONS and not Path(item).exists():
            raise InputError(f"{listing([item])} is no file, and no built-in lesson: {listing(LESSONS, 20)}.")
        name = fresh(file_name(Path(item).stem).lower(), {"", "index", "playground", *lessons})
        lessons[name] = LESSONS[item] if item in LESSONS else _read(item)
    return lessons


def _read(path: str) -> Lesson:
    try:
        return own_file.from_bytes(read_bytes(path, own_file.LARGEST, "The lesson")).to_teach()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _may_write(path: Path) -> bool:
    if not path.exists():
        return True
    with path.open("rb") as file:
        return site.MARK.encode() in file.read(200)
