"""Morae from what the heads heard. Greedy decoding needs no pynini."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from nemo_ext.errors import InputError
from nemo_ext.fusion.bounds import MAX_DOUBT, MAX_FRAMES, TooLargeError, require_within
from nemo_ext.fusion.fst import openfst
from nemo_ext.fusion.lattices import reading_lattice, text_lattice
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.options import Pruning, Strategy
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.fusion.search import WIDTH, best_string
from nemo_ext.fusion.trellis import Acceptor, Frames

Outcome = Literal["greedy", "agreed", "changed", "fallback"]


@dataclass(frozen=True)
class Decoded:
    morae: list[str]
    # agreed, changed: fusion ran, and did or did not give the greedy result.
    # fallback: no reading survived or a bound was hit, so this is the greedy result.
    outcome: Outcome


@dataclass(frozen=True)
class MoraDecoder:
    strategy: Strategy
    lexicon: Lexicon | None = None
    pruning: Pruning = field(default_factory=Pruning)
    width: int = WIDTH  # of the search

    def __post_init__(self) -> None:
        if self.strategy not in (known := get_args(Strategy)):
            raise InputError(f"no strategy '{self.strategy}'; choose from {', '.join(known)}")
        if self.strategy != "greedy":
            openfst()
            if self.lexicon is None:
                raise InputError(f"the strategy '{self.strategy}' needs a lexicon")

    def decode(self, pa: Posterior, text: Posterior | str | None) -> Decoded:
        """`text` is a TT head's output for the same speech, or another recogniser's transcript."""
        greedy = pa.greedy()
        if self.strategy == "greedy" or self.lexicon is None:
            return Decoded(greedy, "greedy")
        if text is None:
            raise InputError(f"the strategy '{self.strategy}' needs a TT head or a transcript")
        try:
            fused = self._fuse(pa, text, self.lexicon, greedy)
        except TooLargeError:
            fused = None
        if fused is None:
            return Decoded(greedy, "fallback")
        return Decoded(fused, "agreed" if fused == greedy else "changed")

    def _fuse(
        self, pa: Posterior, text: Posterior | str, lexicon: Lexicon, greedy: list[str]
    ) -> list[str] | None:
        require_within(len(pa.log_probs), MAX_FRAMES)
        heads = [pa] if isinstance(text, str) else [pa, text]
        if not all(map(_is_informative, heads)):
            return None
        readings = reading_lattice(text_lattice(text, self.pruning.tt_beam), lexicon)
        if not len(readings.finals):
            return None
        frames = Frames.of(pa, self.pruning.pa_beam)
        if not frames.names:  # silence for certain, which only an empty text explains
            return [] if np.isfinite(readings.finals[readings.start]) else None
        acceptor = Acceptor.of(readings, frames.names, greedy)
        return best_string(frames, acceptor, self.strategy == "fusion", self.width)


def _is_informative(posterior: Posterior) -> bool:
    """Not empty, flat or NaN."""
    return len(posterior.log_probs) > 0 and bool(-posterior.log_probs.max(1).mean() <= MAX_DOUBT)
