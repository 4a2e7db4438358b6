"""Columns of free text, each as the vector that a sentence model gives it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.errors import InputError, listing
from hierviz.data.tables.marks import text_columns
from hierviz.features.counts import SQUARED_LENGTH
from hierviz.features.encoder import Affine, ColumnEncoder, Learnt, Request, Scaling, Steps
from hierviz.features.sentences import SETTING, SentenceModel
from hierviz.features.vocabulary import commonest_words, texts_of

TYPICAL_WORDS = 1_000
FOREIGN_SHARE = 0.2
_FOREIGN_WORDS = "und|der|ist|nicht|les|des|une|del|los|las|que|della|che|het|een|och"
_FOREIGN = re.compile(rf"(?i)[^\W\x00-\x7f]|\b(?:{_FOREIGN_WORDS})\b")


@dataclass(frozen=True, eq=False)
class Meaning(ColumnEncoder):
    reads_text = True
    disclosure = (
        "Even without its rows, it holds their commonest words, and what each class's texts mean. For a class with a "
        "single training row, that is the gist of that row."
    )

    words: dict[str, list[str]]
    """Each column's commonest words, by which the drivers say what a class's texts are about."""
    word_vectors: dict[str, Array] = field(default_factory=dict)
    model: str = ""
    """The identity of the sentence model."""
    width: int = 0

    @property
    def columns(self) -> list[str]:
        return list(self.words)

    @property
    def features(self) -> list[str]:
        return [f"{name}: meaning {number + 1}" for name in self.words for number in range(self.width)]

    @classmethod
    def claim(cls, frame: pd.DataFrame, request: Request) -> list[str]:
        return text_columns(frame) if request.text_features == "meaning" else []

    @classmethod
    def learn(cls, frame: pd.DataFrame, request: Request) -> Learnt:
        """Fetch the model, since asking for meaning asks for that. The rows' vectors are left for `transform`."""
        model = SentenceModel.chosen()
        model.fetch()
        zeros = np.zeros(model.width * frame.shape[1])
        limits.check_features(len(zeros), request.room)
        words = {str(name): commonest_words(column, TYPICAL_WORDS) for name, column in frame.items()}
        if not any(words.values()) and request.room == limits.FEATURES:
            raise InputError(f"The training rows have no words in {listing(words)}.")
        vectors = {name: model.vectors(own).astype(np.float16) for name, own in words.items()}
        scale = SQUARED_LENGTH**-0.5 if request.scaling == "standard" else 1.0
        return Learnt(cls(words, vectors, model.identity, model.width), Affine(zeros, zeros, zeros + scale))

    def transform(self, frame: pd.DataFrame) -> Array:
        """Use only the model that this machine is set to, and never one that a file names."""
        model = SentenceModel.chosen()
        if model.identity != self.model:
            raise InputError(
                f"This fit read its text with the sentence model “{self.model[:200]}”, and this machine has "
                f"“{model.identity}”. Set {SETTING} to the first."
            )
        return np.hstack([model.vectors(texts_of(frame[name])) for name in self.words], dtype=float)

    def read_ahead(self, frame: pd.DataFrame) -> Iterator[float]:
        return SentenceModel.chosen().read_ahead([text for name in self.words for text in texts_of(frame[name])])

    def stored(self) -> dict[str, Any]:
        return {"meaning": vars(self) if self.words else None}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], unclaimed: list[str]) -> Self:
        encoder = cls(**stored.get("meaning") or {"words": {}})
        limits.check_features(encoder.width * len(encoder.words), limits.FEATURES)
        if any(encoder.word_vectors[name].shape != (len(own), encoder.width) for name, own in encoder.words.items()):
            raise ValueError("the words do not fit their vectors")
        return encoder

    def describe(self, scaling: Scaling, is_centred: Array) -> list[str]:
        return [
            f"The text in {listing(self.words, 10)} became sentence vectors of {self.width} numbers, from the "
            f"pretrained model {self.model}."
        ]

    def steps(self, scaling: Scaling, is_centred: Array, scale: Array, *, is_alone: bool) -> Steps:
        """Step from the average word to each one."""
        names = [word if is_alone else f"{name}: {word}" for name, own in self.words.items() for word in own]
        vectors = [self.word_vectors[name].astype(np.float32) for name in self.words]
        blocks = [sparse.csr_array(own - own.sum(axis=0) / max(len(own), 1)) for own in vectors]
        return Steps(names, ["word"] * len(names), sparse.block_diag(blocks), np.ones(len(names), dtype=bool))


def language_caution(texts: Sequence[str]) -> str:
    """Warn if the default model is to read text that is plainly not English, or else return ""."""
    some = [text for text in texts[:: len(texts) // 1_000 + 1] if text]
    n_foreign = sum(bool(_FOREIGN.search(text)) for text in some)
    if not SentenceModel.chosen().is_default or n_foreign <= FOREIGN_SHARE * len(some):
        return ""
    return (
        "This text does not look like English, which is all that the sentence model knows. Read it by words, or name "
        f"a model for its language in {SETTING}."
    )
