"""Greedy RNNT and CTC search, a block of frames at a time, over a batch of streams."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nemo_ext.engine.features import Floats
from nemo_ext.engine.network import Integers, Network, Prediction
from nemo_ext.engine.spec import Decoder

# Frames scored in one joint call. Most are blank, and a call's cost is mostly reading the weights.
_FRAMES_PER_CALL = 6


class Search:
    """One stream's tokens so far."""

    def __init__(self, network: Network) -> None:
        self.tokens: list[int] = []

    @classmethod
    def advance(
        cls, network: Network, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> None:
        """Take in `frames` (B, T, width), of which each search has its first `n_frames`."""
        raise NotImplementedError


class CtcSearch(Search):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._last = network.blank

    @classmethod
    def advance(
        cls, network: Network, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> None:
        paths = network.ctc_logits(frames).argmax(2)
        for search, path, n in zip(searches, paths, n_frames, strict=True):
            for token in path[:n].tolist():
                if token not in (search._last, network.blank):
                    search.tokens.append(token)
                search._last = token


class RnntSearch(Search):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._prediction = network.predict(np.array([network.blank]), None)

    @classmethod
    def advance(
        cls, network: Network, searches: Sequence[Self], frames: Floats, n_frames: Integers
    ) -> None:
        frames = network.project(frames)
        output, memory = map(np.concatenate, zip(*(s._prediction for s in searches), strict=True))
        frame, n_emitted_here = np.zeros((2, len(searches)), np.int64)
        ahead = np.arange(min(_FRAMES_PER_CALL, frames.shape[1]))
        while len(rows := np.flatnonzero(frame < n_frames)):
            # The predictor changes only on a token, so the frames up to the next one go together.
            scored = np.minimum(frame[rows, None] + ahead, n_frames[rows, None] - 1)
            best = network.joint_logits(frames[rows[:, None], scored] + output[rows, None]).argmax(
                2
            )
            is_token = best != network.blank
            emits = is_token.any(1)
            n_blanks = np.where(emits, is_token.argmax(1), len(ahead))
            frame[rows] += n_blanks
            n_emitted_here[rows] = n_emitted_here[rows] * (n_blanks == 0) + emits
            if emits.any():
                rows, tokens = rows[emits], best[emits, n_blanks[emits]]
                output[rows], memory[rows] = network.predict(tokens, memory[rows])
                for row, token in zip(rows, tokens.tolist(), strict=True):
                    searches[row].tokens.append(token)
                is_full = n_emitted_here == network.spec.max_symbols
                frame += is_full
                n_emitted_here[is_full] = 0
        for row, search in enumerate(searches):
            search._prediction = Prediction(output[row : row + 1], memory[row : row + 1])


SEARCHES: dict[Decoder, type[Search]] = {"rnnt": RnntSearch, "ctc": CtcSearch}
