"""Forced alignment: cut a long recording into the lines of its untimed transcript."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nemo_ext.audio import AudioFile, stream_audio
from nemo_ext.curation.align_cuts import Loudness, Spikes, place_cuts
from nemo_ext.curation.align_emissions import CtcModel
from nemo_ext.curation.align_search import Match, find_lines
from nemo_ext.engine.device import choose_device
from nemo_ext.models.pretrained import restore


@dataclass(frozen=True, slots=True)
class Segment:
    start: float  # seconds
    end: float
    # The line's labels that were heard, as a share of the line or of all that the model hears in
    # the segment, whichever is longer.
    confidence: float


class Aligner:
    def __init__(self, model: str | Path, device: str = "auto") -> None:
        """`model` is the path or hub name of a NeMo model with a CTC head."""
        self._model = CtcModel(restore(model, choose_device(device)), str(model))

    def align(self, audio: AudioFile, lines: Sequence[str]) -> list[Segment | None]:
        """A segment for each line, or None if it was not found. Raises AudioError."""
        model = self._model
        loudness = Loudness(model.sample_rate)
        emissions = model.listen(loudness.measure(stream_audio(audio, model.sample_rate)))
        matches = find_lines(emissions, list(map(model.encode, lines)), model.frame_seconds)
        cuts = place_cuts([self._spikes(match) for match in matches], loudness)

        segments: list[Segment | None] = [None] * len(lines)
        spike_seconds = emissions.spikes * model.frame_seconds
        for match, (start, end) in zip(matches, cuts, strict=True):
            if start < end:
                first, stop = np.searchsorted(spike_seconds, [start, end])
                confidence = len(match.heard) / max(match.n_labels, int(stop - first))
                segments[match.line] = Segment(round(start, 3), round(end, 3), confidence)
        return segments

    def _spikes(self, match: Match) -> Spikes:
        return Spikes(
            first=match.first_frame * self._model.frame_seconds,
            last=match.last_frame * self._model.frame_seconds,
            n_unheard_before=match.heard[0][0],
            n_unheard_after=match.n_labels - 1 - match.heard[-1][0],
        )
