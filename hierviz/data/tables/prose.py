"""Whether a column's values read as free text, and not as the names of categories."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

PROSE_WORDS, SENTENCE_WORDS = 2.5, 6
"""Mean numbers of words in a cell. People's names have fewer than the first, and categories' than the second."""
MANY_LEVELS = 20

SYLLABLE = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"  # kana and Chinese characters each count as a word
_UNSPACED = re.compile(f"[{SYLLABLE}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # with Thai, Lao, Burmese and Khmer


def is_prose(texts: Iterable[str]) -> bool:
    return _mean_words(texts) >= PROSE_WORDS


def reads_as_text(distinct: Sequence[str], n_filled: int) -> bool:
    """Return whether a column's different values are sentences, or phrases that are many or seldom recur."""
    n_words = _mean_words(distinct[:1000]) if len(distinct) else 0.0
    return n_words >= SENTENCE_WORDS or (n_words >= PROSE_WORDS and len(distinct) > min(MANY_LEVELS, n_filled / 2))


def _mean_words(texts: Iterable[str]) -> float:
    """Return the mean number of words. In a script without spaces, two characters count as a word."""
    return float(np.mean([1 + text.count(" ") + len(_UNSPACED.findall(text)) / 2 for text in texts]))


def holds_prose(column: pd.Series) -> bool:
    filled = column.dropna().astype(str).str.strip()
    filled = filled[filled != ""]
    return reads_as_text(filled.unique(), len(filled))
