"""OpenFst machines as numpy arrays and back, without a Python call for each arc."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from nemo_ext.errors import InputError, install_command

Fst = Any  # pywrapfst has no types, and may be absent
EPSILON = 0

# The records of OpenFst's "const" file format. Weights are negative log probabilities.
ARC = np.dtype([("input", "<i4"), ("output", "<i4"), ("weight", "<f4"), ("target", "<i4")])
_STATE = np.dtype([("final", "<f4"), ("first", "<u4"), ("n_arcs", "<u4"), ("n_epsilons", "<u4", 2)])
_HEADER = struct.Struct("<ii5si3siiQqqq")
_KIND = (2125659606, 5, b"const", 3, b"log", 2, 0)  # magic, two counted names, version and flags
_EXPANDED, _SORTED = 1, {"input": 1 << 28, "output": 1 << 30}  # property bits

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Side = Literal["input", "output"]
Row = tuple[int, int, int, float, int]  # source, then the fields of ARC


def openfst() -> ModuleType:
    """pynini's OpenFst module, which, unlike its upper layer, works on immutable machines."""
    try:
        import pywrapfst
    except ImportError:
        raise InputError(
            f"fusion needs pynini. Run: {install_command('fusion')} "
            "(on macOS: conda install -c conda-forge pynini)"
        ) from None
    return pywrapfst


@dataclass(frozen=True)
class Graph:
    """A weighted transducer in the log semiring."""

    sources: NDArray[np.integer]
    arcs: NDArray[np.void]  # of ARC
    finals: NDArray[np.float32]  # infinite where a state is not final
    start: int = 0

    @classmethod
    def of_columns(cls, columns: Iterable[Any], finals: Any) -> Self:
        """`columns` are in the order of a Row. All but the first may be scalars."""
        sources, *fields = columns
        arcs = np.empty(len(sources), ARC)
        for name, field in zip(ARC.names or (), fields, strict=True):
            arcs[name] = field
        return cls(np.asarray(sources, np.int32), arcs, np.asarray(finals, np.float32))

    @classmethod
    def of_rows(cls, rows: Iterable[Row], finals: Any) -> Self:
        return cls.of_columns(np.array(list(rows)).reshape(-1, 5).T, finals)

    @classmethod
    def of_bytes(cls, content: bytes) -> Self:
        *_, start, n_states, n_arcs = _HEADER.unpack_from(content)
        states = np.frombuffer(content, _STATE, n_states, _HEADER.size)
        arcs = np.frombuffer(content, ARC, n_arcs, _HEADER.size + states.nbytes)
        return cls(np.repeat(np.arange(n_states), states["n_arcs"]), arcs, states["final"], start)

    @classmethod
    def of_fst(cls, fst: Fst) -> Self:
        """The arcs come in the order of their sources."""
        return cls.of_bytes(openfst().convert(fst, "const").write_to_string())

    def plus(self, other: Graph) -> Graph:
        """The arcs of both, over one numbering of states. The longer list of finals is kept."""
        return Graph(
            np.concatenate([self.sources, other.sources]),
            np.concatenate([self.arcs, other.arcs]),
            max(self.finals, other.finals, key=len),
            self.start,
        )

    def to_bytes(self, sorted_by: Side = "input") -> bytes:
        """An OpenFst file, with each state's arcs sorted as composition needs."""
        n_states = len(self.finals)
        order = (self.sources.astype(np.int64) << 32 | self.arcs[sorted_by]).argsort(kind="stable")
        states = np.empty(n_states, _STATE)
        states["final"] = self.finals
        states["n_arcs"] = counts = np.bincount(self.sources, minlength=n_states)
        states["first"] = counts.cumsum() - counts
        for n, side in enumerate(("input", "output")):
            silent = self.sources[self.arcs[side] == EPSILON]
            states["n_epsilons"][:, n] = np.bincount(silent, minlength=n_states)
        is_acceptor = np.array_equal(self.arcs["input"], self.arcs["output"])
        properties = _EXPANDED | (sum(_SORTED.values()) if is_acceptor else _SORTED[sorted_by])
        header = _HEADER.pack(*_KIND, properties, self.start, n_states, len(order))
        return b"".join([header, states.data, self.arcs.take(order).data])

    def to_fst(self, sorted_by: Side = "input") -> Fst:
        return openfst().Fst.read_from_string(self.to_bytes(sorted_by))


def is_sound(content: bytes, max_epsilons: int) -> bool:
    """Whether OpenFst, which trusts its input, can take a file in the form of `Graph.to_bytes`.

    No path may have more than `max_epsilons` arcs in a row that read nothing, so none loops.
    """
    *kind, _, start, n_states, n_arcs = _HEADER.unpack_from(content)
    size = _HEADER.size + n_states * _STATE.itemsize + n_arcs * ARC.itemsize
    if tuple(kind) != _KIND or len(content) != size or not 0 <= start < n_states or n_arcs < 0:
        return False
    states = np.frombuffer(content, _STATE, n_states, _HEADER.size)
    ends = states["n_arcs"].cumsum(dtype=np.int64)
    if ends[-1] != n_arcs or (ends - states["n_arcs"] != states["first"]).any():
        return False
    graph = Graph.of_bytes(content)
    if graph.arcs["target"].astype(np.uint32).max() >= n_states:  # as negative ones are, cast
        return False
    is_silent = graph.arcs["input"] == EPSILON
    sources, targets = graph.sources[is_silent], graph.arcs["target"][is_silent]
    for _ in range(max_epsilons):  # each round takes the first arc off every such path
        is_entered = np.zeros(n_states, bool)
        is_entered[targets] = True
        kept = is_entered[sources]
        sources, targets = sources[kept], targets[kept]
        if not len(sources):
            return bool(np.isfinite(graph.arcs["weight"]).all())
    return False


def only_final(state: int, n_states: int) -> NDArray[np.float32]:
    finals = np.full(n_states, np.inf, np.float32)
    finals[state] = 0
    return finals


def chain(labels: list[int]) -> Graph:
    """Accepts that one string."""
    steps = np.arange(len(labels))
    return Graph.of_columns((steps, labels, labels, 0, steps + 1), only_final(-1, len(labels) + 1))


def sums(groups: NDArray[np.integer], values: Floats, n_groups: int = 0) -> Floats:
    return np.bincount(groups, values, n_groups).astype(np.float64, copy=False)


def without_epsilons(fst: Fst) -> Fst:
    return openfst().convert(fst, "vector").connect().rmepsilon()
