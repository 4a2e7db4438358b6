"""What the Fit page says beforehand, against the seconds that a fit then takes. Parts: quick, blend, sampler.

The estimates' constants were fitted on other samples of these sets. No time includes the sentence vectors.
"""

import time
import warnings
from itertools import product

from benchmarks.common import chosen, first_rows, show, table
from benchmarks.many_classes import ROWS, read_ahead, sample, usual_sample
from hierviz import Blend, CorMNL
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.frames import with_types
from hierviz.workspace import estimates

NUMBERS = (("anuran", 5_000), ("iras_lrs", 400), ("imclef07d", 3_521), ("imclef07a", 1_000), ("cichlids", 700))
SEED = 1


def of_text(name, tree, train, way) -> Dataset:
    read_ahead(tree, train)
    return Dataset(with_types(train[["text"]], ["text"]), as_labels(train["label"]), tree, text_features=way, name=name)


def data_sets(*texts):
    yield from (first_rows(table(name), n_rows, SEED)[0] for name, n_rows in NUMBERS)
    yield from (of_text(name, *usual_sample(name, SEED)[:2], "meaning") for name in texts)


def compare(title, sets, kind, part, **settings) -> None:
    estimates.WORTH_SAYING, rows = 0.0, []
    for data in sets:
        model = kind(data.hierarchy, text_features=data.text_features, random_state=SEED, **settings)
        said, began = getattr(estimates.of_fit(model, data, len(data)), part), time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            model.fit(data.X, data.y)
        seconds = time.perf_counter() - began
        about = {"data": data.name, "by": data.text_features if data.text_columns else "", "rows": len(data)}
        rows.append(about | {"said s": said, "took s": seconds, "ratio": seconds / said})
    show(rows, title)


def quick() -> None:
    cases = product(ROWS, ("words", "meaning"), (500, 4_000))
    sets = (of_text(name, *sample(name, n_rows, SEED)[:2], way) for name, way, n_rows in cases)
    compare("The quick fit", sets, CorMNL, "answer", sampler="quick")


def blend() -> None:
    compare("The blend", data_sets("hwu64", "clinc150", "isco08"), Blend, "answer")


def sampler() -> None:
    compare("The sampler", data_sets("hwu64"), CorMNL, "sampler")


if __name__ == "__main__":
    chosen({"quick": quick, "blend": blend, "sampler": sampler})
