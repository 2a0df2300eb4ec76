"""Of all the paths through a graph of morae, the one nearest to a reference."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from nemo_ext.text.morae import NUCLEUS

Edge = tuple[int, str, int]  # source, a mora or "" for none, and a target above the source


def closest_path(
    edges: Iterable[Edge], finals: Collection[int], reference: list[str], ignore_accent: bool
) -> list[str]:
    """The path from state 0 with the least edit distance. Some final state must be reachable."""
    dropped = NUCLEUS * ignore_accent
    wanted = np.array([mora.removesuffix(dropped) for mora in reference], str)
    steps = np.arange(len(reference) + 1)
    incoming: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for source, mora, target in edges:
        incoming[target].append((source, mora))
    # By state, the least distance to each prefix of the reference.
    distances: dict[int, NDArray[np.int_]] = {0: steps}

    def through(source: int, mora: str) -> NDArray[np.int_]:
        before = distances[source]
        if not mora:
            return before
        after = before + 1
        after[1:] = np.minimum(after[1:], before[:-1] + (wanted != mora.removesuffix(dropped)))
        return after

    for state in sorted(incoming):
        incoming[state] = [edge for edge in incoming[state] if edge[0] in distances]
        if incoming[state]:
            least = np.min([through(*edge) for edge in incoming[state]], axis=0)
            distances[state] = np.minimum.accumulate(least - steps) + steps

    state = min((n for n in finals if n in distances), key=lambda n: distances[n][-1])
    path, n_matched = [], len(reference)
    while state:
        distance = distances[state][n_matched]
        edge = next((e for e in incoming[state] if through(*e)[n_matched] == distance), None)
        if edge is None:  # the reference has a mora that the path lacks
            n_matched -= 1
            continue
        state, mora = edge
        if mora:
            path.append(mora)
            n_matched -= int(distances[state][n_matched] + 1 != distance)
    return path[::-1]
