"""The tree in names such as `alarm_set` and `alarm_query`, whose first word is their group."""

import re
from collections import Counter

from hierviz.base.text import fresh
from hierviz.data.trees.formats.builder import Builder
from hierviz.data.trees.tree import Hierarchy

_FIRST_WORD = re.compile(r"([^\W_]{2,})[\W_]+\w")


def by_first_word(tree: Hierarchy) -> Hierarchy | None:
    """Group classes by their first word. Return None unless the tree is flat, and most classes share theirs."""
    words = [found[1] if (found := _FIRST_WORD.match(name)) else "" for name in tree.leaves]
    sizes = {word: size for word, size in Counter(words).items() if word and size > 1}
    if tree.height > 1 or len(sizes) < 2 or 2 * sum(sizes.values()) <= len(words):
        return None
    builder = Builder()
    for name, word in zip(tree.leaves, words, strict=True):
        builder.add_path([tree.labels[0], *([fresh(word, tree.index)] if word in sizes else []), name])
    return builder.finish()
