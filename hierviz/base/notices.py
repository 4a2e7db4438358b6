"""Something to tell a person, as a value. Code reads a notice's kind, subject and remedies, and never its words."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Literal, Self

Kind = Literal["info", "good", "warning", "error"]


class Remedy(Enum):
    """What could be done about a notice. Each page and command says which of these it offers."""

    CONTINUE = auto()
    """Go on with the same fit."""
    SETTINGS = auto()
    """Fit again with other settings."""
    MERGE = auto()
    """Make one class of the labels that are the notice's subject."""
    KEEP_NA = auto()
    """Read `NA` at the end of a path as a name."""
    OUTLIERS = auto()
    """Read the far-off cells of the subject's columns as empty, or clip them."""
    SPLIT = auto()
    """Take the subject as the train/test column."""
    VALIDATION = auto()
    """Choose what the rows are for that the subject marks for validation."""
    COPIES = auto()
    """Choose whether the copies of a row may fall on both sides of a split."""
    LEVELS = auto()
    """Take a column as a level of the tree."""
    CROSSED = auto()
    """Take the subject's columns as crossed groupings."""
    TEXT = auto()
    """Read the subject's columns as text."""
    NUMBERS = auto()
    """Read the subject's columns as numbers, with their words as empty cells."""
    LEAVE_OUT = auto()
    """Do without the columns that are the notice's subject."""


class Notice(str):
    """A message that is also its own text, so that it prints, and serves wherever a program expects words."""

    kind: Kind
    subject: tuple[str, ...]
    remedies: Mapping[Remedy, str]
    """A sentence of advice for each remedy."""

    def __new__(
        cls, text: str, kind: Kind = "info", subject: Iterable[str] = (), remedies: Mapping[Remedy, str] | None = None
    ) -> Self:
        notice = super().__new__(cls, text)
        notice.kind, notice.subject, notice.remedies = kind, tuple(subject), remedies or {}
        return notice

    def advising(self, *offered: Remedy) -> "Notice":
        """Return the notice with the advice for those of its remedies that are on offer."""
        advice = [sentence for remedy, sentence in self.remedies.items() if remedy in offered]
        return Notice(" ".join([self, *advice]), self.kind, self.subject)


def as_notices(lines: Iterable[str]) -> tuple[Notice, ...]:
    return tuple(line if isinstance(line, Notice) else Notice(line) for line in lines)
