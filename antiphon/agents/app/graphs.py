"""Walks a directed graph, without recursion."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

N = TypeVar("N", bound=Hashable)


def reached(starts: Iterable[N], following: Callable[[N], Iterable[N]]) -> set[N]:
    found, waiting = set(), list(starts)
    while waiting:
        if (each := waiting.pop()) not in found:
            found.add(each)
            waiting += following(each)
    return found


def circles_in_order(graph: dict[N, list[N]]) -> Iterator[list[N]]:
    """The strongly connected components, each before those to which it leads, by Kosaraju's method."""
    leading_to: dict[N, list[N]] = {node: [] for node in graph}
    for node, targets in graph.items():
        for target in targets:
            leading_to[target].append(node)
    left: list[N] = []
    seen: set[N] = set()
    path = [(node, False) for node in graph]
    while path:
        node, leaving = path.pop()
        if leaving:
            left.append(node)
        elif node not in seen:
            seen.add(node)
            path += [(node, True), *((target, False) for target in graph[node])]
    for node in reversed(left):
        if node in seen:
            circle = reached([node], lambda each: filter(seen.__contains__, leading_to[each]))
            seen.difference_update(circle)
            yield list(circle)
