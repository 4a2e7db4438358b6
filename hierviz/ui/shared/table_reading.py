"""The controls that correct how a table is read: for an upload, and for rows to predict."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from hierviz.base.errors import count
from hierviz.base.text import ENCODINGS
from hierviz.data.cells import DELIMITERS
from hierviz.data.tables.dates import ORDERS
from hierviz.data.tables.table import ReadOptions, Table
from hierviz.ui import controls
from hierviz.ui.words import hint

_DECIMALS = {".": "point", ",": "comma"}


def date_order_control(chosen: ReadOptions, on_change: controls.OnChange) -> None:
    orders = {None: "Automatic"} | {order: words.capitalize() for order, words in ORDERS.items()}
    meaning = "Whether 01/02/2023 is 1 February or January 2. It is never guessed."
    controls.select("Order of dates", chosen.date_order, orders, on_change, help=meaning)


def reading_controls(
    chosen: ReadOptions,
    table: Table | None,
    setter: Callable[[str], controls.OnChange],
    *,
    is_text: bool,
    sheets: tuple[str, ...],
) -> None:
    """Show the controls that suit the file. They depend on it alone, so that no error in reading can remove one."""
    used = table.options if table else ReadOptions()

    def automatic(name: str, found: object) -> str:
        return "Automatic" if found is None or getattr(chosen, name) is not None else f"Automatic ({found})"

    def override(label: str, name: str, options: dict[str, str]) -> None:
        captions: dict[str | None, str] = {None: automatic(name, options.get(getattr(used, name)))}
        captions.update(options.items())
        controls.select(label, getattr(chosen, name), captions, setter(name))

    left, right = st.columns(2)
    with left:
        if is_text:
            override("Encoding", "encoding", ENCODINGS)
            override("Delimiter", "delimiter", DELIMITERS)
        elif sheets:
            override("Sheet", "sheet", {sheet: sheet for sheet in sheets})
    with right:
        override("Decimal mark", "decimal", _DECIMALS)
        found, meaning = automatic("header_row", used.header_row), "0 if there is none."
        set_header = setter("header_row")
        controls.optional_number(
            "Header on line", chosen.header_row, (0, 1_000), set_header, placeholder=found, help=meaning
        )
    if table is not None:
        columns = list(table.columns.values())[:200]
        st.dataframe(pd.DataFrame({c.name: c.cells[:6].to_pylist() for c in columns}, index=table.lines[:6]))
        hint(f"The first cells as they stand in the file, by line. It has {count(len(table.lines), 'row')}.")
