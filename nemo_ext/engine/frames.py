"""Samples to encoder frames, for streams that each have their own position and end."""

from collections.abc import Iterator, Sequence

import numpy as np

from nemo_ext.engine.features import Floats, MelStream
from nemo_ext.engine.network import Integers, Network
from nemo_ext.engine.spec import Context

# About 13 s. Beyond this a step is no faster per frame, and its attention grows quadratically.
MAX_FRAMES_PER_STEP = 168


class FrameStream:
    def __init__(self, network: Network, context: Context) -> None:
        self.network, self.context = network, context
        self.mel = MelStream(network.spec, network.filterbank)
        self.cache = network.empty_cache(context)
        self.position = 0  # frames encoded

    @property
    def n_ready(self) -> int:
        """Frames that can be encoded now: whole chunks, or once the stream has ended, the rest."""
        spec, n_mel = self.network.spec, self.mel.n_frames
        if self.mel.has_ended:
            return (spec.n_frames(n_mel) if n_mel else 0) - self.position
        n_known = (n_mel - 1) // spec.subsampling + 1
        return n_known - n_known % self.context.chunk - self.position

    def mel_for(self, n_frames: int) -> Floats:
        spec = self.network.spec
        start = self.position * spec.subsampling - spec.mel_reach
        self.mel.forget_before(start)
        return self.mel.frames(start, (self.position + n_frames - 1) * spec.subsampling + 1)


def encode_ready(streams: Sequence[FrameStream]) -> Iterator[tuple[list[int], Floats, Integers]]:
    """Encode all that is ready in streams of one context.

    Each step yields the numbers of the streams in it, their frames (B, T, width), and how many of
    those are real for each.
    """
    while rows := [row for row, stream in enumerate(streams) if stream.n_ready]:
        active = [streams[row] for row in rows]
        network, context = active[0].network, active[0].context
        # Padding would spoil a cache, so only a stream that has ended may be shorter than the step.
        live = [stream.n_ready for stream in active if not stream.mel.has_ended]
        longest = max(MAX_FRAMES_PER_STEP // context.chunk, 1) * context.chunk
        n_frames = min(longest, max(stream.n_ready for stream in active), *live)
        frames, caches = network.encode(
            np.stack([stream.mel_for(n_frames) for stream in active]),
            np.array([stream.position for stream in active]),
            np.array([stream.mel.n_frames for stream in active]),
            [stream.cache for stream in active],
            context,
        )
        n_real = [min(n_frames, stream.n_ready) for stream in active]
        for stream, cache, n in zip(active, caches, n_real, strict=True):
            stream.cache, stream.position = cache, stream.position + n
        yield rows, frames, np.array(n_real)
