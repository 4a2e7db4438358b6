"""Random classifications, in each layout in which such lists are published."""

import io
import random
from collections import Counter
from itertools import permutations

import pandas as pd
import pytest

from hierviz import InputError
from hierviz.data.trees.reading import parse_hierarchy
from tests.helpers import FAULTS, bare

LAYOUTS = ("plain", "dotted", "depths", "staircase", "filled staircase", "ranges", "padded", "sections")
WORDS = [
    "making",
    "selling",
    "drying",
    "fixing",
    "of",
    "hops",
    "bells",
    "reeds",
    "boats,",
    "nets",
    "ropes",
    "and",
    "other",
    "tools",
]


def random_codes(rng, layout):
    """Each code with its parent and depth, in preorder. Every class lies at the lowest level."""
    height, rows = rng.randint(2, 4), []

    def written(digits):
        if layout == "padded":
            return digits.ljust(height + 1, "0")
        return f"{digits[:2]}.{digits[2:]}".rstrip(".") if layout == "dotted" else digits

    def grow(digits, parent, depth):
        for digit in sorted(rng.sample("123456789", rng.randint(1 + (depth == 2), 3))) if depth <= height else ():
            rows.append((written(digits + digit), parent, depth))
            grow(digits + digit, written(digits + digit), depth + 1)

    for position, tens in enumerate(sorted(rng.sample("0123456789", rng.randint(2, 4)))):
        top = tens + rng.choice("1234567")
        if layout == "ranges" and position == 1:
            rows.append((code := f"{top}-{int(top) + 1:02}", "", 1))
            for own in (top, f"{int(top) + 1:02}"):
                grow(own, code, 2)
            continue
        section = "ABCD"[position] if layout == "sections" else ""
        rows += [(section, "", 0)] * bool(section) + [(written(top), section, 1)]
        grow(top, written(top), 2)
    return rows


def random_file(rng, layout):
    rows = random_codes(rng, layout)
    codes, _, depths = zip(*rows, strict=True)
    parents = {code: parent for code, parent, _ in rows}
    titles = [" ".join(rng.sample(WORDS, rng.randint(2, 6))).capitalize() for _ in rows]
    table = {rng.choice(["Code", "ISCO 08 Code", "Schlüssel"]): codes}
    if layout == "depths":
        table = {rng.choice(["Level", "Ebene"]): depths} | table
    if "staircase" in layout:
        names = rng.choice([["Division", "Group", "Class", "Subclass"], ["A", "B", "C", "D"]])[: max(depths)]
        is_filled = layout == "filled staircase"
        table = {
            name: [code[: level + 1] if own == level or (is_filled and own > level) else "" for code, _, own in rows]
            for level, name in enumerate(names, start=1)
        }
    table[rng.choice(["Title", "Name", "Description", "Bezeichnung"])] = titles
    if rng.random() < 0.3:
        table = {"Seq. No.": range(1, len(rows) + 1)} | table
    if rng.random() < 0.3:
        table["Notes"] = [rng.choice(["", "", "See the annex.", "Revised"]) for _ in rows]
    frame = pd.DataFrame(table)
    if layout in ("plain", "dotted", "depths", "padded", "ranges") and rng.random() < 0.3:
        frame = frame.iloc[sorted(range(len(rows)), key=depths.__getitem__)]
    if rng.random() < 0.1:
        frame.to_excel(workbook := io.BytesIO(), index=False)
        raw = workbook.getvalue()
    else:
        raw = frame.to_csv(index=False, sep=rng.choice(",;\t"), header=rng.random() < 0.85).encode()
    return raw, parents, dict(zip(codes, titles, strict=True))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_random_list_of_codes_reads_back_right_or_is_queried(layout):
    outcomes = Counter()
    for seed in range(60):
        raw, parents, titles = random_file(random.Random(seed), layout)
        try:
            reading = parse_hierarchy(raw)
        except InputError:
            outcomes["refused"] += 1
            continue
        tree = reading.hierarchy
        found = {
            name: tree.names[parent] if parent else "" for name, parent in zip(tree.names, tree.parents, strict=True)
        }
        is_right = found == {"root": found.get("root")} | parents and tree.titles == titles
        assert is_right or any(notice.kind == "warning" for notice in reading.notices), raw.decode(errors="replace")
        outcomes["right" if is_right else "queried"] += 1
    assert outcomes["right"] >= 54, outcomes  # asking every time would also pass the check above


@pytest.mark.parametrize("n_columns", [4, 5], ids=["without titles", "with titles"])
def test_a_staircase_reads_the_same_in_any_order_of_columns(n_columns):
    path = FAULTS / "staircase_with_titles.csv"
    clean, frame = parse_hierarchy(path.read_bytes()).hierarchy, pd.read_csv(path, dtype=str)
    for order in permutations(frame.columns[:n_columns]):
        tree = parse_hierarchy(frame[list(order)].to_csv(index=False).encode()).hierarchy
        assert tree == (clean if n_columns == 5 else bare(clean)), order


@pytest.mark.parametrize("name", ["staircase_with_titles.csv", "code_title.csv"])
@pytest.mark.parametrize("place", [0, 1, -1])
def test_a_column_of_one_remark_changes_no_list_of_codes(name, place):
    frame = pd.read_csv(FAULTS / name, dtype=str)
    frame.insert(place % (frame.shape[1] + 1), "Review", "checked")
    tree = parse_hierarchy(frame.to_csv(index=False).encode()).hierarchy
    assert tree == parse_hierarchy((FAULTS / name).read_bytes()).hierarchy


def test_codes_that_pandas_wrote_as_floats_are_whole_again():
    path = FAULTS / "code_title.csv"
    floats = pd.read_csv(path, dtype={0: float}).to_csv(index=False)
    assert "111.0," in floats and parse_hierarchy(floats).hierarchy == parse_hierarchy(path.read_bytes()).hierarchy
