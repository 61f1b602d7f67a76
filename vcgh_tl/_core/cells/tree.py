"""The events of a tumour's clones, and the tree that they imply."""

from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..layout import Layout
from .clones import DIFFERENT, STEP

_SHORTEST = DIFFERENT / 2  # of the genes: shorter stretches mostly come from where each clone's region happens to end


class Event(NamedTuple):
    """A run of genes, its log2 ratio, and the numbers of the clones that have it."""

    first: int
    stop: int
    level: float
    carriers: frozenset[int]


def shared_events(log2: Array, states: Array, layout: Layout) -> list[Event]:
    """From clones x genes. A clone that lacks a region, but lies within half a step of it, has the event too."""
    changes = np.flatnonzero(np.diff(states, axis=1).any(axis=0)) + 1
    edges = np.union1d(changes, layout.chromosome_edges)
    means = np.add.reduceat(log2, edges[:-1], axis=1) / np.diff(edges)
    chromosomes, events = np.searchsorted(layout.chromosome_edges, edges[:-1], "right"), []
    for sign in (1, -1):
        last = None
        for i in np.flatnonzero(np.diff(edges) >= _SHORTEST * layout.n_genes):
            if not (called := states[:, edges[i]] == sign).any():
                last = None
                continue
            near = sign * means[:, i] > max(np.abs(means[called, i]).min() - STEP / 2, STEP / 2)
            carriers = np.flatnonzero(called | near)
            first = events.pop().first if last == (last := (chromosomes[i], frozenset(carriers.tolist()))) else edges[i]
            events.append(
                Event(int(first), int(edges[i + 1]), float(log2[carriers, first : edges[i + 1]].mean()), last[1])
            )
    return sorted(events)


class Branch(NamedTuple):
    """The clones below a branch, the number of the branch above it (-1 for none), and the events on it."""

    clones: frozenset[int]
    parent: int
    events: list[Event]


def branches(events: list[Event], n_clones: int) -> list[Branch]:
    """A tree, each branch after its parent. Clones with the most genes' events in common are joined first.

    An event that fits no one branch is put on several, as if it had happened more than once.
    """
    weights: dict[frozenset[int], int] = {}
    for event in events:
        weights[event.carriers] = weights.get(event.carriers, 0) + event.stop - event.first
    clades = {frozenset([clone]) for clone in range(n_clones)}
    for clade in sorted(weights, key=lambda each: -weights[each]):
        if all(clade.isdisjoint(other) or clade <= other or other <= clade for other in clades):
            clades.add(clade)
    ordered, tree = sorted(clades, key=lambda clade: (-len(clade), min(clade))), []
    for clade in ordered:
        parent = max((i for i, other in enumerate(ordered) if clade < other), default=-1)
        own = [
            each for each in events if clade <= each.carriers and (parent < 0 or not ordered[parent] <= each.carriers)
        ]
        tree.append(Branch(clade, parent, own))
    return tree
