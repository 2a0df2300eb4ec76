"""Greedy RNNT and CTC search, a block of frames at a time, over a batch of streams."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nemo_ext.engine.network import Integers, Network
from nemo_ext.engine.samples import Floats
from nemo_ext.engine.spec import Decoder
from nemo_ext.errors import InputError

# Frames scored in one joint call. Most are blank, and a call's cost is mostly reading the weights.
_FRAMES_PER_CALL = 4


class Emission(NamedTuple):
    token: int
    frame: int  # in its block
    probability: float


class Search:
    """What one stream's decoder carries from block to block."""

    def __init__(self, network: Network) -> None:
        pass

    @classmethod
    def advance(
        cls, network: Network, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> list[list[Emission]]:
        """Take in `frames` (B, T, width), of which each search has its first `n_frames`."""
        raise NotImplementedError


class CtcSearch(Search):
    def __init__(self, network: Network) -> None:
        self._last = network.spec.blank

    @classmethod
    def advance(
        cls, network: Network, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> list[list[Emission]]:
        paths, probabilities = network.run("ctc", frames)
        found: list[list[Emission]] = [[] for _ in searches]
        for row, search in enumerate(searches):
            for frame, token in enumerate(paths[row, : n_frames[row]].tolist()):
                if token not in (search._last, network.spec.blank):
                    found[row].append(Emission(token, frame, float(probabilities[row, frame])))
                search._last = token
        return found


class RnntSearch(Search):
    def __init__(self, network: Network) -> None:
        spec = network.spec
        memory = np.zeros((1, 2 * spec.predictor_layers, spec.predictor_width), np.float32)
        self._state = network.run("predictor", np.array([[spec.blank]]), memory)

    @classmethod
    def advance(
        cls, network: Network, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> list[list[Emission]]:
        [frames], spec = network.run("projection", frames), network.spec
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


SEARCHES: dict[Decoder, type[Search]] = {"rnnt": RnntSearch, "ctc": CtcSearch}


def new_search(decoder: Decoder, network: Network) -> Search:
    if decoder not in SEARCHES:
        raise InputError(f"no decoder '{decoder}'; choose from {', '.join(SEARCHES)}")
    return SEARCHES[decoder](network)
