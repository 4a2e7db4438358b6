"""The node that a label probably means, where it names none."""

import bisect
import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from hierviz.data.trees.formats.codes import is_code
from hierviz.data.trees.tree import Hierarchy


class Slip(Enum):
    """How labels differ from their nodes. Each value ends a sentence that begins “12 labels”."""

    LOST_ZERO = "may have lost a leading zero"
    PUNCTUATION = "differ from a name only in punctuation"
    PADDED = "look like a code that is padded with zeros"
    SUFFIX = "are the start of one name in the tree"


class Suggestion(NamedTuple):
    name: str
    slip: Slip | None
    """The kind of slip, or None where the spelling is only similar, which a person must judge one label at a time."""


class Suggester:
    def __init__(self, tree: Hierarchy) -> None:
        self._tree = tree

    def suggest(self, label: str) -> Suggestion | None:
        """Suggest a node. Codes that look alike are not related, so those get no suggestion by spelling."""
        if (found := self.by_rule(label)) or is_code(label):
            return found
        near = difflib.get_close_matches(label.casefold()[:200], self._spellings, n=1, cutoff=0.75)
        return Suggestion(self._spellings[near[0]], None) if near else None

    def by_rule(self, label: str) -> Suggestion | None:
        rules: dict[Slip, Callable[[str], list[int]]] = {
            Slip.LOST_ZERO: lambda label: self._as_numbers.get(_as_number(label), []),
            Slip.PUNCTUATION: lambda label: self._unpunctuated.get(_unpunctuated(label), []),
            Slip.PADDED: self._padded,
            Slip.SUFFIX: self._beginning_with,
        }
        for slip, rule in rules.items():
            if len(nodes := rule(label)) == 1 and self._tree.labels[nodes[0]] != label:
                return Suggestion(self._tree.names[nodes[0]], slip)
        return None

    def _padded(self, label: str) -> list[int]:
        """Find the longest code that zeros would fill up to the label."""
        while is_code(label) and label.endswith(("0", ".", "-")):
            label = label[:-1]
            if label in self._tree.index:
                return [self._tree.index[label]]
        return []

    def _beginning_with(self, label: str) -> list[int]:
        start, words = f"{_words(label)} ", self._sorted_words
        first = bisect.bisect_left(words, (start, 0))
        return [] if is_code(label) else [node for text, node in words[first : first + 2] if text.startswith(start)]

    @cached_property
    def _as_numbers(self) -> dict[str, list[int]]:
        return self._table(_as_number, (node for node, label in enumerate(self._tree.labels) if label[:1] == "0"))

    @cached_property
    def _unpunctuated(self) -> dict[str, list[int]]:
        return self._table(_unpunctuated, range(1, len(self._tree)))

    @cached_property
    def _sorted_words(self) -> list[tuple[str, int]]:
        return sorted((_words(self._tree.labels[node]), node) for node in self._tree.leaf_nodes)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        tree, leaves = self._tree, self._tree.leaf_nodes[::-1]
        titles = {tree.titles[name].casefold(): name for name in tree.leaves if name in tree.titles}
        return titles | {tree.labels[node].casefold(): tree.names[node] for node in leaves}

    def _table(self, key_of: Callable[[str], str], nodes: Iterable[int]) -> dict[str, list[int]]:
        """Index nodes by a key of their labels. A class comes before a group."""
        classes, groups = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for node in nodes:
            if key := key_of(self._tree.labels[node]):
                (groups if self._tree.children[node] else classes)[key].append(node)
        return dict(groups | classes)


def _as_number(code: str) -> str:
    """Spell a code as a spreadsheet shows it."""
    return code.lstrip("0").rstrip("0").rstrip(".") if "." in code else code.lstrip("0")


def _unpunctuated(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()
