"""Free text as TF-IDF features: words, pairs of words, and pieces of words. What is learnt can be stored as JSON."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.data.tables.levels import R_MISSING

MARK = "text"
"""The key in a data frame's `attrs` that lists its columns of text."""
MOST_CHARACTERS = 1_000_000
"""A vocabulary is learnt from a sample of this size. Listing the pieces of more would take gigabytes."""
FEWEST_SAMPLED = 1_000
"""Texts in that sample, which are cut short if need be."""
PROSE_WORDS, SENTENCE_WORDS = 2.5, 6
"""In a cell, on average. People's names have fewer than the first, and the names of categories than the second."""
MANY_LEVELS = 20

_SYLLABLE = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"  # kana and Chinese characters each count as a word
_BREAK = r"\s!-/:-@\[-`{-~\u00a1\u00ab\u00bb\u00bf\u060c\u061f\u0964\u2000-\u206f\u3000-\u303f"
_RUN = rf"[^{_BREAK}{_SYLLABLE}]+"  # not \w, which breaks Indic words at their vowel signs
_WORD = rf"[{_SYLLABLE}]|{_RUN}(?:'{_RUN})*"
_SYLLABLES = re.compile(f"[{_SYLLABLE} ]+")
_UNSPACED = re.compile(f"[{_SYLLABLE}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # with Thai, Lao, Burmese and Khmer
_KINDS: dict[str, dict[str, Any]] = {
    "words": {"token_pattern": _WORD, "ngram_range": (1, 2)},
    "pieces": {"analyzer": "char_wb", "ngram_range": (3, 4)},
}
"""Stored runs depend on these, so they must not change."""


@dataclass(frozen=True)
class Vocabulary:
    """Of one column. Its features are the `words`, then the `pieces`."""

    words: list[str]
    pieces: list[str]
    rarities: list[float] | None
    """Each one's inverse document frequency. With None, a feature is 1 wherever its word occurs."""

    @classmethod
    def learn(cls, column: pd.Series, most_terms: int) -> Vocabulary:
        texts = _sample(_texts(column))
        words, of_words = _commonest("words", texts, most_terms // 2)
        pieces, of_pieces = _commonest("pieces", texts, most_terms - len(words))
        return cls(words, pieces, [*of_words, *of_pieces])

    @classmethod
    def of_presence(cls, column: pd.Series, most_terms: int) -> Vocabulary:
        return cls(_commonest("words", _sample(_texts(column)), most_terms)[0], [], None)

    def __len__(self) -> int:
        return len(self.words) + len(self.pieces)

    @property
    def terms(self) -> list[str]:
        """A piece is written with a dash where its word may go on."""
        return [*self.words, *(f"[{f'-{piece}-'.replace('- ', '').replace(' -', '')}]" for piece in self.pieces)]

    @property
    def readable_words(self) -> list[str]:
        """Single words, and pairs of the characters that each count as one."""
        return [word.replace(" ", "") for word in self.words if " " not in word or _SYLLABLES.fullmatch(word)]

    def transform(self, column: pd.Series) -> sparse.csr_array:
        """With rarities, a row's words have length 1 and so have its pieces, unless it has none that is known."""
        texts = _texts(column)
        blocks = [vectoriser.transform(texts) for vectoriser in self._vectorisers] if texts else []
        return sparse.csr_array(sparse.hstack(blocks) if blocks else (len(texts), len(self)))

    @cached_property
    def _vectorisers(self) -> list[Any]:
        if self.rarities is None:
            return [_vectoriser("words", vocabulary=self.words, binary=True, use_idf=False, norm=None).fit([""])]
        found, of_kinds = [], np.split(np.array(self.rarities), [len(self.words)])
        for kind, terms, rarities in zip(_KINDS, (self.words, self.pieces), of_kinds, strict=True):
            if terms:
                found.append(_vectoriser(kind, vocabulary=terms).fit([""]))
                found[-1].idf_ = rarities
        return found


def text_columns(frame: pd.DataFrame) -> list[str]:
    """Those that are marked, and those of plain strings that read as prose."""
    marked, kinds = frame.attrs.get(MARK, ()), frame.dtypes.items()
    return [str(name) for name, kind in kinds if name in marked or (_is_string(kind) and _holds_prose(frame[name]))]


def as_marked_text(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """With those columns as plain strings, and marked, so that any model takes them as text."""
    marked = frame.astype(dict.fromkeys(names, object))
    marked.attrs[MARK] = list(names)
    return marked


def is_prose(texts: Iterable[str]) -> bool:
    return _mean_words(texts) >= PROSE_WORDS


def reads_as_text(distinct: Sequence[str], n_filled: int) -> bool:
    """Whether a column's different values are sentences, or phrases that are many or seldom recur."""
    n_words = _mean_words(distinct[:1000]) if len(distinct) else 0.0
    return n_words >= SENTENCE_WORDS or (n_words >= PROSE_WORDS and len(distinct) > min(MANY_LEVELS, n_filled / 2))


def _mean_words(texts: Iterable[str]) -> float:
    """In a script without spaces, two characters count as a word."""
    return float(np.mean([1 + text.count(" ") + len(_UNSPACED.findall(text)) / 2 for text in texts]))


def _is_string(kind: object) -> bool:
    return pd.api.types.is_string_dtype(kind) and not isinstance(kind, pd.CategoricalDtype)


def _holds_prose(column: pd.Series) -> bool:
    filled = column.dropna().astype(str).str.strip()
    filled = filled[filled != ""]
    return reads_as_text(filled.unique(), len(filled))


def _texts(column: pd.Series) -> list[str]:
    return ["" if text == R_MISSING else text for text in column.astype("string").fillna("")]


def _sample(texts: list[str]) -> list[str]:
    """Evenly spaced in their sorted order, so that the order of the rows does not matter."""
    if (size := sum(map(len, texts))) <= MOST_CHARACTERS:
        return texts
    n_texts = min(max(len(texts) * MOST_CHARACTERS // size, FEWEST_SAMPLED), len(texts))
    ordered, longest = sorted(texts), MOST_CHARACTERS // min(n_texts, FEWEST_SAMPLED)
    return [ordered[row][:longest] for row in np.linspace(0, len(texts) - 1, n_texts).astype(int)]


def _commonest(kind: str, texts: list[str], most: int) -> tuple[list[str], Array]:
    """The terms that most texts hold, with their rarities."""
    vectoriser = _vectoriser(kind)
    if not any(map(vectoriser.build_analyzer(), texts)):
        return [], np.zeros(0)
    terms, rarities = vectoriser.fit(texts).get_feature_names_out(), vectoriser.idf_
    lengths = np.fromiter((term.count(" ") for term in terms), int, len(terms))
    kept = np.sort(np.lexsort((lengths, rarities))[:most])
    return terms[kept].tolist(), rarities[kept].astype(float).round(4)


def _vectoriser(kind: str, **options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(preprocessor=_plain, sublinear_tf=True, dtype=np.float32, **_KINDS[kind], **options)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
