"""Which node of a changed tree each old node has become, where only the two trees are known, as from an outline."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from hierviz.data.trees.tree import Hierarchy


def successors(old: Hierarchy, new: Hierarchy) -> dict[int, int]:
    """Map the old numbers to the new ones. A node that is in doubt has no successor.

    A node goes by its ID, by its path, or by its name. A group may also go by its members, and then
    a node by its label in that group. What remains was renamed, if a new node has its place between the same others.
    """
    numbers = {0: 0}
    _pair_off(numbers, old, new, lambda tree, node: tree.drawing.details_of(node).id)
    _pair_off(numbers, old, new, lambda tree, node: tuple(tree.labels[step] for step in tree.path(node)))
    _pair_off(numbers, old, new, lambda tree, node: tree.names[node])
    _pair_groups(numbers, old, new)
    for group in old.inner_nodes:
        if group in numbers:
            _pair_children(numbers, old, new, group)
    _pair_off(numbers, old, new, lambda tree, node: tree.labels[node])  # one of several namesakes was moved
    taken = set(numbers.values())
    in_new = {name: node for node, name in enumerate(new.all_names) if node not in taken}  # for the side groups
    return numbers | {
        node: in_new[name] for node, name in enumerate(old.all_names) if node not in numbers and name in in_new
    }


def _pair_off(
    numbers: dict[int, int], old: Hierarchy, new: Hierarchy, key_of: Callable[[Hierarchy, int], Hashable]
) -> None:
    """Pair the nodes that are left and share a key, where it is that of one node in each tree."""
    sides: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (tree, paired) in enumerate([(old, set(numbers)), (new, set(numbers.values()))]):
        for node in range(len(tree)):
            if node not in paired and (key := key_of(tree, node)):
                sides[key][side].append(node)
    numbers.update((was[0], now[0]) for was, now in sides.values() if len(was) == len(now) == 1)


def _pair_groups(numbers: dict[int, int], old: Hierarchy, new: Hierarchy) -> None:
    """From the bottom up, pair each group with the one that now holds all of its members that are known."""
    taken = set(numbers.values())
    for group in reversed(old.inner_nodes):
        parents = {new.parents[numbers[child]] for child in old.children[group] if child in numbers}
        if group not in numbers and len(parents) == 1 and parents.isdisjoint(taken):
            [numbers[group]] = parents
            taken |= parents


def _pair_children(numbers: dict[int, int], old: Hierarchy, new: Hierarchy, group: int) -> None:
    before, after = old.children[group], new.children[numbers[group]]
    if all(child in numbers for child in before):
        return
    taken = set(numbers.values())
    by_label = {new.labels[child]: child for child in after if child not in taken and new.labels[child]}
    for child in before:
        if child not in numbers and old.labels[child] in by_label:
            numbers[child] = by_label[old.labels[child]]
            taken.add(numbers[child])
    places = list(zip(before, after, strict=False))
    if len(before) == len(after) and all(numbers.get(was, now) == now for was, now in places):
        for was, now in places:
            is_alike = bool(old.children[was]) == bool(new.children[now])
            if was not in numbers and now not in taken and is_alike:
                numbers[was] = now
