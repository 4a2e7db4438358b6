"""Drawing the blocks of a Playground or a lesson, and passing on what a person does to them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from hierviz.data.trees.tree import Hierarchy
from hierviz.results.figures.frames import Slider
from hierviz.teaching.figures.blocks import TREE, Block, Box, Chart, Markup, Tree
from hierviz.teaching.playground.scenario import ALL_GROUPS, TAU_STOPS, Scenario
from hierviz.ui.components import chart, tau_slider, tree_editor
from hierviz.ui.playground.bench import Bench
from hierviz.ui.tree_data import TreeLook


@dataclass(frozen=True)
class Easel:
    bench: Bench[Any]
    on_edit: Callable[[Hierarchy | None], None] | None = None
    """Without this, the tree is locked."""
    has_tools: bool = False
    painting: Mapping[str, Any] = field(default_factory=dict)
    """Further arguments of the maps."""

    def draw(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block:
                case Markup():
                    st.html(block.html)
                case Box():
                    with st.container(key=block.key, gap="xsmall" if block.has_gaps else None):
                        self.draw(block.blocks)
                case Chart():
                    self._chart(block)
                case Tree():
                    self._tree(block)
                case Slider():
                    tau_slider(block, self._hold, on_want=self.bench.want_frames)

    def _chart(self, block: Chart) -> None:
        painting = self.painting if block.is_map else {}
        view, on_click = (block.view, bool(painting)), self.bench.pick if block.can_pick else None
        looks: dict[str, Any] = {"caption": block.caption, "view": view, "fills": block.fills}
        chart(block.figure, block.key, block.file, on_click=on_click, **looks, **painting)

    def _tree(self, block: Tree) -> None:
        on_edit = self.on_edit
        tree_editor(
            TREE,
            lambda: self.bench.tree,
            lambda tree, _identities: on_edit(tree) if on_edit else None,
            TreeLook.of(block, is_locked=on_edit is None, has_tools=self.has_tools),
            on_pick=self.bench.pick,
        )

    def _hold(self, group: str, stop: int | None) -> None:
        """Hold a τ. The group, or in a lesson the whole step, may have gone while the move was on its way."""
        state, tau = self.bench.state, None if stop is None else TAU_STOPS[stop]
        if isinstance(state, Scenario) and (group == ALL_GROUPS or group in state.tree.index):
            self.bench.set("Moved the τ slider", state.holding(group, tau))
        elif hasattr(state, "tau"):
            self.bench.set("Moved the τ slider", replace(state, tau=tau))
