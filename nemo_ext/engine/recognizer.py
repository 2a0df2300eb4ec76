"""Speech to text, live or from whole recordings. Both take one path, to the same tokens."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nemo_ext.audio import Samples
from nemo_ext.engine.checkpoint import locate, read_checkpoint
from nemo_ext.engine.frames import MAX_FRAMES_PER_STEP, FrameStream, encode_ready
from nemo_ext.engine.network import Network
from nemo_ext.engine.search import SEARCHES, Search
from nemo_ext.engine.spec import Decoder
from nemo_ext.errors import InputError
from nemo_ext.text.vocabulary import Vocabulary


class Recognizer:
    def __init__(self, network: Network, vocabulary: Vocabulary) -> None:
        self.network, self.vocabulary, self.spec = network, vocabulary, network.spec

    @classmethod
    def load(cls, model: str | Path, device: str = "auto") -> Self:
        """`model` is a cache-aware hybrid `.nemo`, ours or stock, by path or hub name."""
        path = locate(model)
        from nemo_ext.engine.device import choose_device
        from nemo_ext.engine.torch_network import TorchNetwork

        chosen, checkpoint = choose_device(device), read_checkpoint(path)
        try:
            return cls(TorchNetwork(checkpoint, chosen), Vocabulary(checkpoint.tokenizer))
        except InputError as error:
            raise InputError(f"{model}: {error}") from None
        except KeyError as error:
            raise InputError(f"{model}: not a FastConformer; it lacks {error}") from None

    def stream(self, lookahead_ms: int | None = None, decoder: Decoder = "rnnt") -> "Stream":
        """`lookahead_ms` defaults to the model's first, which for ours is 1040."""
        return Stream(self, lookahead_ms, decoder)

    def transcribe(
        self, blocks: Iterable[Samples], lookahead_ms: int | None = None, decoder: Decoder = "rnnt"
    ) -> str:
        """A recording of any length, such as `stream_audio(path)`, in steps as large as pay."""
        stream = self.stream(lookahead_ms, decoder)
        for block in blocks:
            stream.feed(block, wait_for_frames=MAX_FRAMES_PER_STEP)
        stream.finish()
        return stream.text

    def decode_batch(
        self, clips: Sequence[Samples], lookahead_ms: int | None, decoders: Sequence[Decoder]
    ) -> dict[Decoder, list[list[int]]]:
        """Each clip's tokens by decoder. The decoders share one encoder pass."""
        streams = [FrameStream(self.network, self.spec.context(lookahead_ms)) for _ in clips]
        for stream, samples in zip(streams, clips, strict=True):
            stream.mel.append(_checked(samples))
            stream.mel.has_ended = True
        searches = {d: [_new_search(d, self.network) for _ in clips] for d in decoders}
        _advance(streams, searches.values())
        return {decoder: [search.tokens for search in row] for decoder, row in searches.items()}


class Stream:
    """One live recording. `feed` and `finish` return the text they add, which is final."""

    def __init__(self, recognizer: Recognizer, lookahead_ms: int | None, decoder: Decoder) -> None:
        self._vocabulary = recognizer.vocabulary
        self._frames = FrameStream(recognizer.network, recognizer.spec.context(lookahead_ms))
        self._search = _new_search(decoder, recognizer.network)

    @property
    def tokens(self) -> list[int]:
        return list(self._search.tokens)

    @property
    def text(self) -> str:
        """Everything so far."""
        return self._vocabulary.decode(self._search.tokens)

    def feed(self, samples: ArrayLike, wait_for_frames: int = 1) -> str:
        """Take any number of 16 kHz mono samples between -1 and 1."""
        if self._frames.mel.has_ended:
            raise InputError("this stream has been finished; open another")
        self._frames.mel.append(_checked(samples))
        return self._decode() if self._frames.n_ready >= wait_for_frames else ""

    def finish(self) -> str:
        """Decode the last, partial chunk. No padding is needed."""
        self._frames.mel.has_ended = True
        return self._decode()

    def _decode(self) -> str:
        n_old = len(self._search.tokens)
        _advance([self._frames], [[self._search]])
        return self._vocabulary.decode_after(self._search.tokens, n_old)


def _new_search(decoder: Decoder, network: Network) -> Search:
    if decoder not in SEARCHES:
        raise InputError(f"no decoder '{decoder}'; choose from {', '.join(SEARCHES)}")
    return SEARCHES[decoder](network)


def _advance(streams: Sequence[FrameStream], searches: Iterable[Sequence[Search]]) -> None:
    """`searches` has, for each decoder, one search per stream."""
    for rows, frames, n_frames in encode_ready(streams):
        for group in searches:
            group[0].advance(streams[0].network, [group[row] for row in rows], frames, n_frames)


def _checked(samples: ArrayLike) -> Samples:
    array = np.asarray(samples)
    if array.ndim != 1 or array.dtype.kind != "f":
        raise InputError(f"expected mono float samples, got {array.dtype} of shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError("the samples hold NaN or infinity")
    return array.astype(np.float32, copy=False)
