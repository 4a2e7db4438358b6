"""What a column's heading says about it. Headings only ever add to what the content shows."""

import re

_WORDS = {
    "parent": "parent broader hypernym",
    "edge": "source target from to child",
    "path": "path taxonomy hierarchy lineage taxon breadcrumb",
    "id": "id taxid code key uri url uuid gid index accession",
    "other": "n count value size weight total row sample number description definition note comment remark "
    "confidence status",
    "name": "name label title term",
    "level": "level lvl l tier rank depth class category categories group type node leaf root kingdom phylum order "
    "family genus species domain division department section segment topic item product coarse fine continent "
    "country region state city",
}
_LANGUAGES = ("en", "fr", "de", "es", "it", "nl", "pt", "english")
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}


def meaning_of(heading: str) -> str | None:
    """Return a key of `_WORDS`. The last word counts, as in "cell type", but "parent" does anywhere."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", heading[:80])
    if len(words) > 1 and words[-1].lower() in _LANGUAGES:
        words.pop()
    meanings = [_meaning(word.lower()) for word in words]
    if "parent" in meanings:
        return "parent"
    return meanings[-1] if 0 < len(words) <= 4 else None


def is_heading(cell: str) -> bool:
    return meaning_of(cell) is not None


def _meaning(word: str) -> str | None:
    stem = re.sub(r"^(?:sub|super|top|main)(?=.{4})", "", word)
    return _MEANINGS.get(word) or _MEANINGS.get(stem) or (_MEANINGS.get(stem[:-1]) if stem.endswith("s") else None)
