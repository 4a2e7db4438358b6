"""The immutable tree of classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from hierviz.base import limits
from hierviz.base.arrays import Array
from hierviz.base.digests import digest
from hierviz.base.errors import InputError, count, listing, shorten
from hierviz.base.text import fresh, tidy
from hierviz.data.trees import graphs
from hierviz.data.trees.details import NO_DETAILS, Details
from hierviz.data.trees.drawing import Drawing, Link


@dataclass(frozen=True, repr=False)
class Hierarchy:
    """A hierarchy is an immutable tree whose leaves are the classes. `read_hierarchy` and `from_networkx` make one.

    Nodes are put into preorder, so the root is 0 and every subtree is a range of numbers. Only `drawing`, `members` and
    `all_names` know of links and side groups. All else is of the drawn tree, with each node under its first parent.

    Parameters
    ----------
    labels, parents : tuple of str, and tuple of int
        What each node's author called it, which may be nothing, and its parent's number, which is -1 for the root.
    links : tuple of (int, int), default=()
        Each node that has a further parent, with that parent.
    side_groups : tuple of (str, int), default=()
        The label and parent of each group that holds its classes by links alone. These are numbered after the nodes.
    details : tuple of Details, default=()
        The ID, title, description and length of each node and side group, or nothing if none has any.

    Attributes
    ----------
    leaves : tuple of str
        The classes' unique names, in the order in which they are drawn.
    titles, descriptions, ids, lengths : dict
        What else the file said of a node, by its name. A length is that of the branch that leads to the node.
    """

    labels: tuple[str, ...]
    parents: tuple[int, ...]
    links: tuple[Link, ...] = ()
    side_groups: tuple[tuple[str, int], ...] = ()
    details: tuple[Details, ...] = ()

    def __post_init__(self) -> None:
        limits.check_count(len(self) + len(self.side_groups), limits.HIERARCHY_NODES, "The hierarchy", "nodes")
        whole, n_drawn = self.drawing.arranged()
        object.__setattr__(self, "labels", whole.labels[:n_drawn])
        object.__setattr__(self, "parents", whole.parents[:n_drawn])
        object.__setattr__(self, "links", whole.links)
        object.__setattr__(self, "details", whole.details)
        object.__setattr__(self, "side_groups", tuple(zip(whole.labels, whole.parents, strict=True))[n_drawn:])
        if self.links:
            _ = self.members  # which refuses a cycle
        limits.check_count(self.height, limits.HIERARCHY_DEPTH, "The hierarchy", "levels")
        if len(self) < 2:
            raise InputError("The hierarchy has no classes under its root.")
        for node, children in enumerate(self.children):
            if any(not self.labels[child] and not self.children[child] for child in children):
                raise InputError(f"A leaf under {self._describe(node)} has no name. Name it or remove it.")
            counts = Counter(self.labels[child] for child in children)
            if repeated := [label for label, n in counts.items() if label and n > 1]:
                raise InputError(f"{listing(repeated)} appears twice under {self._describe(node)}. Rename one.")

    @classmethod
    def from_parents(
        cls, labels: Sequence[str], parents: Sequence[int], links: Sequence[Link] = (), details: Sequence[Details] = ()
    ) -> Hierarchy:
        """Build from nodes in any order, without cycles. A parent of -1 marks a root; several get a common one."""
        if list(parents).count(-1) != 1:
            labels, parents = ["", *labels], [-1, *(parent + 1 for parent in parents)]
            links, details = [(node + 1, parent + 1) for node, parent in links], [NO_DETAILS, *details]
        named = [label or ("root" if parent == -1 else "") for label, parent in zip(labels, parents, strict=True)]
        return cls(tuple(named), tuple(parents), tuple(links), details=tuple(details))

    @classmethod
    def from_networkx(cls, graph: Any) -> Hierarchy:
        """Build a hierarchy from a graph without cycles.

        Parameters
        ----------
        graph : networkx.DiGraph
            Its edges lead from parent to child. A node with several parents is drawn under the first.
        """
        keys, parents, links = graphs.draw(graph, {})
        return cls.from_parents([tidy(str(key)) for key in keys], parents, links)

    def to_networkx(self) -> Any:
        """Make a `networkx.DiGraph` of the nodes' unique names, with an edge from each parent to its child."""
        names, (_, parents, links, _) = self.all_names, self.drawing
        return nx.DiGraph([(names[parent], names[node]) for node, parent in (*enumerate(parents), *links) if node])

    @classmethod
    def flat(cls, leaves: Sequence[str], root: str = "root") -> Hierarchy:
        """Make the star tree, in which every class lies directly under the root."""
        return cls((root, *leaves), (-1, *[0] * len(leaves)))

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Hierarchy of {len(self.leaves)} classes in {self.height} levels>"

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the cached properties, so that using a tree changes neither its pickle nor joblib's hash of it."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        below: list[list[int]] = [[] for _ in self.labels]
        for node in range(1, len(self)):
            below[self.parents[node]].append(node)
        return tuple(map(tuple, below))

    @cached_property
    def depths(self) -> tuple[int, ...]:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return tuple(depths)

    @cached_property
    def height(self) -> int:
        return max(self.depths)

    @cached_property
    def leaf_nodes(self) -> tuple[int, ...]:
        return tuple(node for node, children in enumerate(self.children) if not children)

    @cached_property
    def inner_nodes(self) -> tuple[int, ...]:
        return tuple(node for node, children in enumerate(self.children) if children)

    @cached_property
    def leaves(self) -> tuple[str, ...]:
        return tuple(self.names[node] for node in self.leaf_nodes)

    @cached_property
    def spans(self) -> Array:
        """Give for each node the start and stop of the slice of `leaves` that lies under it."""
        spans = np.empty((len(self), 2), dtype=np.int64)
        spans[:, 0] = np.searchsorted(self.leaf_nodes, np.arange(len(self)))
        for node in reversed(range(len(self))):
            children = self.children[node]
            spans[node, 1] = spans[children[-1], 1] if children else spans[node, 0] + 1
        return spans

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Name each node by its label if that is unique, else by its path. Unnamed groups go by their leaves."""
        labels = self._labels_filled_in()
        counts = Counter(labels)
        names = [
            label if counts[label] == 1 or node == 0 else "/".join(labels[step] for step in self.path(node))
            for node, label in enumerate(labels)
        ]
        # A path can still equal another node's label. Classes keep their name, then the lowest groups.
        uses: Counter[str] = Counter()
        reserved = set(names)
        for node in (*self.leaf_nodes, *reversed(self.inner_nodes)):
            wanted = names[node]
            uses[wanted] += 1
            if uses[wanted] > 1:
                while f"{wanted} ({uses[wanted]})" in reserved:
                    uses[wanted] += 1
                names[node] = f"{wanted} ({uses[wanted]})"
        return tuple(names)

    @cached_property
    def titles(self) -> Mapping[str, str]:
        return self._by_name("title")

    @cached_property
    def descriptions(self) -> Mapping[str, str]:
        return self._by_name("description")

    @cached_property
    def ids(self) -> Mapping[str, str]:
        return self._by_name("id")

    @cached_property
    def lengths(self) -> Mapping[str, float]:
        return self._by_name("length")

    def caption(self, name: str, most: int = 60) -> str:
        """Describe a node in plain text, by its title and its name, or by the name alone."""
        return f"{shorten(self.titles[name], most)} ({name})" if name in self.titles else shorten(name, most)

    def mention(self, names: Sequence[str], most: int = 5) -> str:
        """Quote the first few nodes for a sentence, by their titles if they have any, and count the rest."""
        quoted = [
            f"{listing([self.titles[name]])} ({shorten(name)})" if name in self.titles else listing([name])
            for name in names[:most]
        ]
        return ", ".join(quoted) + (f" and {len(names) - most:,} more" if len(names) > most else "")

    @cached_property
    def stamp(self) -> str:
        """Hash all that the tree holds, its names and their order included."""
        labels, parents, links, details = self.drawing
        if details:
            return digest(labels, parents, links, details)
        return digest(labels, parents, links) if links else digest(labels, parents)

    @property
    def drawing(self) -> Drawing:
        labels, parents = zip(*self.side_groups, strict=True) if self.side_groups else ((), ())
        return Drawing((*self.labels, *labels), (*self.parents, *parents), self.links, self.details)

    @property
    def links_in_words(self) -> str:
        return count(len(self.links), "link to a further parent", "links to further parents")

    @cached_property
    def drawn(self) -> Hierarchy:
        """Give the drawn tree, without links to further parents or side groups."""
        return Hierarchy(self.labels, self.parents, details=self.details[: len(self)]) if self.links else self

    @cached_property
    def members(self) -> list[Array]:
        """Give for each node and side group the positions in `leaves` of the classes that lie in it by any way."""
        return self.drawing.members() if self.links else [np.arange(*span) for span in self.spans]

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        """List the nodes' `names`, and then a unique one for each side group."""
        names = dict.fromkeys(self.names)
        for label, _ in self.side_groups:
            names[fresh(label or "group", names)] = None
        return tuple(names)

    @cached_property
    def index(self) -> dict[str, int]:
        """Map each name to its node."""
        return {name: node for node, name in enumerate(self.names)}

    def path(self, node: int) -> list[int]:
        """List the nodes from just below the root down to `node`."""
        steps = []
        while node > 0:
            steps.append(node)
            node = self.parents[node]
        return steps[::-1]

    def level(self, depth: int) -> list[int]:
        """List the nodes that remain as leaves when the tree is folded to `depth`."""
        return [
            node for node, own in enumerate(self.depths) if own == depth or (own < depth and not self.children[node])
        ]

    def distance(self, a: int, b: int) -> int:
        """Count the branches between two nodes."""
        return len(set(self.path(a)) ^ set(self.path(b)))

    @cached_property
    def collapsed(self) -> Hierarchy:
        """Give the drawn tree as models see it: without single-child nodes, but with its names and leaf order."""
        position = [-1] * (len(self) + 1)  # the spare last entry stands for the root's parent
        labels: list[str] = []
        parents: list[int] = []
        details, kept_details = list(self.details), []
        for node, parent in enumerate(self.parents):
            position[node] = position[parent]
            if details and node and len(self.children[parent]) == 1:
                details[node] = details[node].lengthened(details[parent].length)
            if len(self.children[node]) != 1:
                parents.append(position[parent])
                position[node] = len(labels)
                labels.append(self.names[node])
                kept_details += details[node : node + 1]
        if len(labels) < 2:
            raise InputError(f"The hierarchy has a single class, {listing(self.leaves)}. It needs at least two.")
        return Hierarchy(tuple(labels), tuple(parents), details=tuple(kept_details))

    def _by_name(self, field: str) -> dict[str, Any]:
        values = (getattr(own, field) for own in self.details)
        return {name: value for name, value in zip(self.all_names, values, strict=False) if value not in ("", None)}

    def _labels_filled_in(self) -> list[str]:
        leaves = [self.labels[node] for node in self.leaf_nodes]
        labels = list(self.labels)
        for node in self.inner_nodes:
            if not labels[node]:
                below = sorted(leaves[slice(*self.spans[node])])
                if len(below) == 1:
                    labels[node] = f"({below[0]})"
                else:
                    labels[node] = "+".join(below) if len(below) <= 3 else f"{below[0]}…{below[-1]} ({len(below)})"
        return labels

    def _describe(self, node: int) -> str:
        if self.labels[node]:
            return f"“{shorten(self.labels[node])}”"
        named = [self.labels[child] for child in self.children[node] if self.labels[child]]
        return f"the group of {listing(named, 2)}" if named else f"a group in {self._describe(self.parents[node])}"
