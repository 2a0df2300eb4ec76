"""Lattice fusion in a stream: each segment's morae are decoded again when it ends."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from nemo_ext.accent.spec import AccentSpec
from nemo_ext.engine.results import Token
from nemo_ext.engine.samples import Floats
from nemo_ext.fusion.decoder import MoraDecoder

_LEAD_SECONDS = 2.0  # before a segment's first mora, where the text head may already have begun


class SegmentFuser:
    """Frames are counted in the encoder's, from the start of the stream."""

    def __init__(self, accent: AccentSpec, decoder: MoraDecoder, frame_seconds: float) -> None:
        self._accent, self._decoder = accent, decoder
        self._n_lead = round(_LEAD_SECONDS / frame_seconds)
        self._blocks: list[dict[str, Floats]] = []
        self._first = 0  # the frame that the blocks begin with

    def add(self, scores: dict[str, Floats]) -> None:
        self._blocks.append(scores)

    def begin_no_earlier_than(self, frame: int) -> None:
        """Of the next segment's first mora. So silence takes no memory."""
        self._take(frame - self._n_lead)

    def revise(self, tokens: Sequence[Token], end: int) -> tuple[Token, ...]:
        """A new mora takes the time and confidence of the one it replaces, or of its neighbour."""
        heard = self._accent.hearing(self._take(end))
        assert heard.pa is not None
        old, new = [token.text for token in tokens], self._decoder.decode(heard.pa, heard.tt).morae
        revised = []
        for edit in Levenshtein.opcodes(old, new):
            for step, mora in enumerate(new[edit.dest_start : edit.dest_end]):
                source = tokens[max(0, min(edit.src_start + step, edit.src_end - 1))]
                revised.append(replace(source, id=self._accent.tokens.index(mora), text=mora))
        return tuple(revised) or tuple(tokens)

    def _take(self, end: int) -> dict[str, Floats]:
        n_rows = max(0, end - self._first) * self._accent.upsampling
        whole = {h: np.concatenate([b[h] for b in self._blocks]) for h in self._blocks[0]}
        self._blocks = [{head: rows[n_rows:] for head, rows in whole.items()}]
        self._first = max(self._first, end)
        return {head: rows[:n_rows] for head, rows in whole.items()}
