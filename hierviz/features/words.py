"""Columns of free text, as the terms of a `Vocabulary` each."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, count, listing
from hierviz.data.tables.marks import text_columns
from hierviz.features.counts import SQUARED_LENGTH
from hierviz.features.encoder import Affine, ColumnEncoder, Learnt, Request, Scaling, Steps
from hierviz.features.vocabulary import Vocabulary

PLAIN_WORDS = 5_000
_STORED_KEYS = ("words", "pieces", "rarities")
"""What a file calls each field of a `Vocabulary`."""


@dataclass(frozen=True)
class Words(ColumnEncoder):
    needs_sparse = reads_text = True
    disclosure = (
        "Even without its rows, it holds their words, and which class each points to. For a class with a single "
        "training row, those are that row's."
    )

    vocabularies: dict[str, Vocabulary]

    @property
    def columns(self) -> list[str]:
        return list(self.vocabularies)

    @property
    def features(self) -> list[str]:
        return [f"{name}: {term}" for name, vocabulary in self.vocabularies.items() for term in vocabulary.terms]

    @classmethod
    def claim(cls, frame: pd.DataFrame, request: Request) -> list[str]:
        return text_columns(frame)

    @classmethod
    def learn(cls, frame: pd.DataFrame, request: Request) -> Learnt:
        """Learn the vocabularies, and a scale that brings words and n-grams up to a sparse row's usual length."""
        limits.check_features(2 * frame.shape[1], request.room)
        room = (min(request.room, PLAIN_WORDS) if request.is_plain else request.room) // frame.shape[1]
        learn = Vocabulary.of_presence if request.is_plain else Vocabulary.learn
        titles = pd.Series(request.titles, dtype=object)
        vocabularies = {
            str(name): learn(pd.concat([column.astype(object), titles]), room) for name, column in frame.items()
        }
        zeros = np.zeros(sum(map(len, vocabularies.values())))
        if not len(zeros) and request.room == limits.FEATURES:
            raise InputError(f"The training rows have no words in {listing(vocabularies)}.")
        scale = (2 / SQUARED_LENGTH) ** 0.5 if request.scaling == "standard" and not request.is_plain else 1.0
        return Learnt(cls(vocabularies), Affine(zeros, zeros, zeros + scale))

    def transform(self, frame: pd.DataFrame) -> sparse.csr_array:
        return sparse.hstack([own.transform(frame[name]) for name, own in self.vocabularies.items()], format="csr")

    def stored(self) -> dict[str, Any]:
        fields = {name: zip(_STORED_KEYS, astuple(own), strict=True) for name, own in self.vocabularies.items()}
        return {"vocabularies": {name: dict(own) for name, own in fields.items()}}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], unclaimed: list[str]) -> Self:
        found = stored.get("vocabularies", {})
        return cls({name: Vocabulary(*(own[key] for key in _STORED_KEYS)) for name, own in found.items()})

    def describe(self, scaling: Scaling, is_centred: Array) -> list[str]:
        sentences = []
        for name, vocabulary in self.vocabularies.items():
            kind = "the presence of" if vocabulary.idf is None else "TF-IDF weights of"
            words = f"{len(vocabulary.words):,} words and word pairs"
            if vocabulary.character_ngrams:
                words += f", and {len(vocabulary.character_ngrams):,} character 3- and 4-grams"
            sentences.append(f"The column {listing([name])} became {kind} {words}.")
        return sentences

    def steps(self, scaling: Scaling, is_centred: Array, scale: Array, *, is_alone: bool) -> Steps:
        """Step from an empty text to one word alone."""
        names, blocks = [], []
        for column, vocabulary in self.vocabularies.items():
            words = vocabulary.readable_words
            names += words if is_alone else [f"{column}: {word}" for word in words]
            blocks.append(vocabulary.transform(pd.Series(words, dtype=object)))
        return Steps(names, ["word"] * len(names), sparse.block_diag(blocks), np.ones(len(names), dtype=bool))

    def notices(self, frame: pd.DataFrame) -> list[str]:
        return [
            f"In {listing([name])}, the model knows no word of {count(n_blank, 'row')}."
            for name, vocabulary in self.vocabularies.items()
            if (n_blank := vocabulary.count_unknown(frame[name]))
        ]

    def count_filled(self, frame: pd.DataFrame) -> int:
        """Bound the filled cells, given that a character starts about two terms."""
        return sum(2 * int(column.astype("string").str.len().sum()) for _, column in frame.items())
