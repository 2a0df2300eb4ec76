"""Greedy RNNT and CTC search, a block of frames at a time, over a batch of streams."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from nemo_ext.engine.network import ConformerNetwork, Integers, Network
from nemo_ext.engine.samples import Floats
from nemo_ext.engine.spec import AnyDecoder
from nemo_ext.errors import InputError

# Frames scored in one joint call. Most are blank, and a call's cost is mostly reading the weights.
_FRAMES_PER_CALL = 4


class Emission(NamedTuple):
    token: int
    frame: int  # in its block
    probability: float


class Search:
    """What one stream's decoder carries from block to block."""

    def __init__(self, network: Any) -> None:
        pass

    @classmethod
    def advance(
        cls, network: Any, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> list[list[Emission]]:
        """Take in `frames` (B, T, width), of which each search has its first `n_frames`."""
        raise NotImplementedError


class _Collapsing(Search):
    _last = -1

    def _collapse(self, path: Integers, probabilities: Floats, blank: int) -> list[Emission]:
        found = []
        for frame, token in enumerate(path.tolist()):
            if token not in (self._last, blank):
                found.append(Emission(token, frame, float(probabilities[frame])))
            self._last = token
        return found


class CtcSearch(_Collapsing):
    @classmethod
    def advance(
        cls, network: ConformerNetwork, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> list[list[Emission]]:
        paths, probabilities = network.run("ctc", frames[..., : network.spec.width])
        return [
            search._collapse(paths[row, :n], probabilities[row], network.spec.blank)
            for row, (search, n) in enumerate(zip(searches, n_frames, strict=True))
        ]


class AccentSearch(_Collapsing):
    """The PA head's morae. `listener` gets each block of every head's log-probabilities."""

    def __init__(self, network: Network) -> None:
        self._state = network.empty_accent_state()
        self.listener: Callable[[dict[str, Floats]], None] | None = None

    @classmethod
    def advance(
        cls, network: Network, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> list[list[Emission]]:
        assert network.accent is not None
        scores, states = network.hear(frames, [search._state for search in searches])
        upsampling, found = network.accent.upsampling, []
        for row, search in enumerate(searches):
            own = {head: rows[row, : n_frames[row] * upsampling] for head, rows in scores.items()}
            search._state = states[row]
            if search.listener:
                search.listener(own)
            pa = own.get("pa", np.zeros((0, 1)))
            if "pa" in own and pa.shape[1] != len(network.accent.tokens) + 1:
                raise InputError("the model's list of morae does not fit its PA head")
            morae = search._collapse(pa.argmax(1), np.exp(pa.max(1)), pa.shape[1] - 1)
            found.append([mora._replace(frame=mora.frame // upsampling) for mora in morae])
        return found


class RnntSearch(Search):
    def __init__(self, network: ConformerNetwork) -> None:
        spec = network.spec
        memory = np.zeros((1, 2 * spec.predictor_layers, spec.predictor_width), np.float32)
        self._state = network.run("predictor", np.array([[spec.blank]]), memory)

    @classmethod
    def advance(
        cls, network: ConformerNetwork, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> list[list[Emission]]:
        spec = network.spec
        [frames] = network.run("projection", frames[..., : spec.width])
        output, memory = map(np.concatenate, zip(*(s._state for s in searches), strict=True))
        frame, n_emitted_here = np.zeros((2, len(searches)), np.int64)
        ahead = np.arange(min(_FRAMES_PER_CALL, frames.shape[1]))
        found: list[list[Emission]] = [[] for _ in searches]
        while len(rows := np.flatnonzero(frame < n_frames)):
            # The predictor changes only on a token, so the frames up to the next one go together.
            scored = np.minimum(frame[rows, None] + ahead, n_frames[rows, None] - 1)
            best, probability = network.run("joint", frames[rows[:, None], scored] + output[rows])
            is_token = best != spec.blank
            emits = is_token.any(1)
            n_blanks = np.where(emits, is_token.argmax(1), len(ahead))
            frame[rows] += n_blanks
            n_emitted_here[rows] = n_emitted_here[rows] * (n_blanks == 0) + emits
            if emits.any():
                rows, first = rows[emits], (emits, n_blanks[emits])
                tokens = best[first]
                output[rows], memory[rows] = network.run("predictor", tokens[:, None], memory[rows])
                columns = (x.tolist() for x in (rows, tokens, frame[rows], probability[first]))
                for row, *emission in zip(*columns, strict=True):
                    found[row].append(Emission(*emission))
                is_full = n_emitted_here == spec.max_symbols
                frame += is_full
                n_emitted_here[is_full] = 0
        for row, search in enumerate(searches):
            search._state = output[row : row + 1], memory[row : row + 1]
        return found


_SEARCHES: dict[AnyDecoder, type[Search]] = {
    "rnnt": RnntSearch,
    "ctc": CtcSearch,
    "accent": AccentSearch,
}


def new_search(decoder: AnyDecoder, network: Network) -> Search:
    return _SEARCHES[decoder](network)
