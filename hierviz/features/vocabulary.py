"""Free text as TF-IDF features: words, pairs of words, and character n-grams."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base.arrays import Array
from hierviz.data.tables.levels import R_MISSING
from hierviz.data.tables.prose import SYLLABLE

MOST_CHARACTERS = 1_000_000
"""A vocabulary is learnt from a sample of this size. Listing the n-grams of more would take gigabytes."""
FEWEST_SAMPLED = 1_000
"""The fewest texts in a vocabulary's sample. They are cut short if need be."""

_BREAK = r"\s!-/:-@\[-`{-~\u00a1\u00ab\u00bb\u00bf\u060c\u061f\u0964\u2000-\u206f\u3000-\u303f"
_RUN = rf"[^{_BREAK}{SYLLABLE}]+"  # not \w, which breaks Indic words at their vowel signs
_WORD = rf"[{SYLLABLE}]|{_RUN}(?:'{_RUN})*"
_SYLLABLES = re.compile(f"[{SYLLABLE} ]+")
_KINDS: dict[str, dict[str, Any]] = {
    "words": {"token_pattern": _WORD, "ngram_range": (1, 2)},
    "character_ngrams": {"analyzer": "char_wb", "ngram_range": (3, 4)},
}
"""The vectoriser's options for each kind of term. Stored runs depend on these, so they must not change."""


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one column. Its features are the `words`, then the `character_ngrams`."""

    words: list[str]
    character_ngrams: list[str]
    idf: list[float] | None
    """Each term's inverse document frequency. With None, a feature is 1 wherever its word occurs."""

    @classmethod
    def learn(cls, column: pd.Series, most_terms: int) -> Self:
        texts = _sample(texts_of(column))
        words, of_words = _commonest("words", texts, most_terms // 2)
        character_ngrams, of_ngrams = _commonest("character_ngrams", texts, most_terms - len(words))
        return cls(words, character_ngrams, [*of_words, *of_ngrams])

    @classmethod
    def of_presence(cls, column: pd.Series, most_terms: int) -> Self:
        return cls(_commonest("words", _sample(texts_of(column)), most_terms)[0], [], None)

    def __len__(self) -> int:
        return len(self.words) + len(self.character_ngrams)

    @property
    def terms(self) -> list[str]:
        """Name every term. An n-gram is written with a dash where its word may go on."""
        dashed = (f"-{ngram}-".replace("- ", "").replace(" -", "") for ngram in self.character_ngrams)
        return [*self.words, *(f"[{ngram}]" for ngram in dashed)]

    @property
    def readable_words(self) -> list[str]:
        """Return single words, and pairs of the characters that each count as one."""
        return [word.replace(" ", "") for word in self.words if " " not in word or _SYLLABLES.fullmatch(word)]

    def transform(self, column: pd.Series) -> sparse.csr_array:
        """Encode some texts. With `idf`, a row's known words have length 1, and so have its known n-grams."""
        texts = texts_of(column)
        blocks = [vectoriser.transform(texts) for vectoriser in self._vectorisers] if texts else []
        return sparse.csr_array(sparse.hstack(blocks) if blocks else (len(texts), len(self)))

    def count_unknown(self, column: pd.Series) -> int:
        """Count the texts that have no known term."""
        kinds = [(own.build_analyzer(), own.vocabulary_.keys()) for own in self._vectorisers]
        counts = Counter(texts_of(column))
        return sum(n for text, n in counts.items() if all(known.isdisjoint(split(text)) for split, known in kinds))

    @cached_property
    def _vectorisers(self) -> list[Any]:
        if self.idf is None:
            return [_vectoriser("words", vocabulary=self.words, binary=True, use_idf=False, norm=None).fit([""])]
        found, of_kinds = [], np.split(np.array(self.idf), [len(self.words)])
        for kind, terms, idf in zip(_KINDS, (self.words, self.character_ngrams), of_kinds, strict=True):
            if terms:
                found.append(_vectoriser(kind, vocabulary=terms).fit([""]))
                found[-1].idf_ = idf
        return found


def commonest_words(column: pd.Series, most: int) -> list[str]:
    """List the single words that most texts hold."""
    analyse = _vectoriser("words").set_params(ngram_range=(1, 1)).build_analyzer()
    counts = Counter(word for text in _sample(texts_of(column)) for word in set(analyse(text)))
    return sorted(counts, key=lambda word: (-counts[word], word))[:most]


def texts_of(column: pd.Series) -> list[str]:
    return ["" if text == R_MISSING else text for text in column.astype("string").fillna("")]


def _sample(texts: list[str]) -> list[str]:
    """Sample texts evenly in their sorted order, so that the order of the rows does not matter."""
    if (size := sum(map(len, texts))) <= MOST_CHARACTERS:
        return texts
    n_texts = min(max(len(texts) * MOST_CHARACTERS // size, FEWEST_SAMPLED), len(texts))
    ordered, longest = sorted(texts), MOST_CHARACTERS // min(n_texts, FEWEST_SAMPLED)
    return [ordered[row][:longest] for row in np.linspace(0, len(texts) - 1, n_texts).astype(int)]


def _commonest(kind: str, texts: list[str], most: int) -> tuple[list[str], Array]:
    """Return the terms that most texts hold, with their inverse document frequencies."""
    vectoriser = _vectoriser(kind)
    if not any(map(vectoriser.build_analyzer(), texts)):
        return [], np.zeros(0)
    terms, idf = vectoriser.fit(texts).get_feature_names_out(), vectoriser.idf_
    lengths = np.fromiter((term.count(" ") for term in terms), int, len(terms))
    kept = np.sort(np.lexsort((lengths, idf))[:most])
    return terms[kept].tolist(), idf[kept].astype(float).round(4)


def _vectoriser(kind: str, **options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(preprocessor=_plain, sublinear_tf=True, dtype=np.float32, **_KINDS[kind], **options)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
