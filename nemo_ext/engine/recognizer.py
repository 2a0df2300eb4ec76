"""Speech to text, live or from whole recordings. Both take one path, to the same tokens."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nemo_ext.audio import checked_samples, stream_audio
from nemo_ext.engine.endpoints import Segmenter
from nemo_ext.engine.fusing import SegmentFuser
from nemo_ext.engine.loading import load_network
from nemo_ext.engine.network import Integers, Network
from nemo_ext.engine.results import Segment, Transcript
from nemo_ext.engine.samples import Floats, SampleBuffer
from nemo_ext.engine.search import AccentSearch, Search, new_search
from nemo_ext.engine.spec import SAMPLE_RATE, AnyDecoder, Context, Decoder, Precision
from nemo_ext.errors import InputError
from nemo_ext.fusion.decoder import MoraDecoder
from nemo_ext.fusion.posterior import Hearing
from nemo_ext.text.vocabulary import Speller, Vocabulary

ENDPOINT_MS = 800
# About 9 s. Beyond this a step is no faster per frame, and its attention grows quadratically.
MAX_FRAMES_PER_STEP = 112


class Recognizer:
    """One loaded model. Threads may share it, each with its own streams; they take turns."""

    def __init__(self, network: Network, tokenizer: bytes | None) -> None:
        self.network, self.spec = network, network.spec
        self._vocabulary = None if tokenizer is None else Vocabulary(tokenizer)
        self.turn = threading.Lock()
        self.fusion: MoraDecoder | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            raise InputError("the model writes only morae")
        return self._vocabulary

    def use_lexicon(self, folder: str | Path, user_dictionary: str | Path | None = None) -> None:
        """From now on, the accent decoder fuses each segment with a lexicon as it ends."""
        if not (accent := self.network.accent):
            raise InputError("a lexicon is for accent heads, and the model has none")
        accent.require("pa")
        accent.require("tt")
        from nemo_ext.fusion.lexicon import Lexicon

        words = Path(user_dictionary).expanduser() if user_dictionary else None
        strategy = "fusion" if accent.strategy == "greedy" else accent.strategy
        lexicon = Lexicon.load(Path(folder).expanduser(), words)
        self.fusion = MoraDecoder(strategy, lexicon, accent.pruning)

    @classmethod
    def load(
        cls,
        model: str | Path,
        device: str = "auto",
        precision: Precision | None = None,
        threads: int | None = None,
    ) -> Self:
        """`model` is an exported folder, or a cache-aware hybrid `.nemo` by path or hub name.

        On a CPU, a `.nemo` is exported on first use, by default in int8, and cached.
        """
        return cls(*load_network(model, device.lower(), precision, threads))

    def stream(
        self,
        lookahead_ms: int | None = None,
        decoder: AnyDecoder | None = None,
        endpoint_ms: int | None = ENDPOINT_MS,
    ) -> Stream:
        """The look-ahead and the decoder default to the model's first.

        A pause of `endpoint_ms` ends a segment.
        """
        context = self.spec.context(lookahead_ms)
        return Stream(self, context, self.choose_decoder(decoder), endpoint_ms)

    def choose_decoder(self, asked: AnyDecoder | None) -> AnyDecoder:
        offered = self.network.decoders
        if (decoder := asked or offered[0]) not in offered:
            raise InputError(
                f"the model has no decoder '{asked}'; choose from {', '.join(offered)}"
            )
        if decoder == "accent" and self.network.accent:
            self.network.accent.require("pa")
        return decoder

    def transcribe(
        self,
        audio: str | Path | Floats | Iterable[Floats],
        lookahead_ms: int | None = None,
        decoder: AnyDecoder | None = None,
        endpoint_ms: int | None = ENDPOINT_MS,
    ) -> Transcript:
        """A recording of any length: a file, its 16 kHz mono samples, or blocks of those."""
        stream = self.stream(lookahead_ms, decoder, endpoint_ms)
        finals = [result for result in stream.read(audio) if result.is_final]
        return Transcript(tuple(finals), stream.duration)

    def advance(self, streams: Iterable[Stream]) -> None:
        """Decode all that has been pushed into `streams`, in one batch for each look-ahead."""
        streams = list(dict.fromkeys(streams))
        while self.step(streams):
            pass

    def step(self, streams: Iterable[Stream], max_frames: int = MAX_FRAMES_PER_STEP) -> bool:
        """Take each of `streams` at most so far. Returns whether any had frames to decode."""
        groups: dict[Context, list[Stream]] = defaultdict(list)
        for stream in streams:
            if stream.n_ready:
                groups[stream.context].append(stream)
        for group in groups.values():
            with self.turn:
                self._decode(group, max_frames)
        return bool(groups)

    def decode_batch(
        self, clips: Sequence[Floats], lookahead_ms: int | None, decoders: Sequence[Decoder]
    ) -> dict[Decoder, list[list[int]]]:
        """Each clip's tokens by decoder. The decoders share one encoder pass."""
        searches = {
            d: [new_search(self.choose_decoder(d), self.network) for _ in clips] for d in decoders
        }
        return self._search_batch(clips, lookahead_ms, searches, "ctc")

    def hear_batch(self, clips: Sequence[Floats], lookahead_ms: int | None = None) -> list[Hearing]:
        """The accent heads' posteriors for each clip."""
        if not (accent := self.network.accent):
            raise InputError("the model has no accent heads")
        searches = [AccentSearch(self.network) for _ in clips]
        blocks: list[list[dict[str, Floats]]] = [[] for _ in clips]
        for search, own in zip(searches, blocks, strict=True):
            search.listener = own.append
        n_least = self.spec.frame_samples
        clips = [np.pad(clip, (0, max(0, n_least - len(clip)))) for clip in clips]
        self._search_batch(clips, lookahead_ms, {"accent": searches}, "accent")
        return [
            accent.hearing({head: np.concatenate([b[head] for b in own]) for head in own[0]})
            for own in blocks
        ]

    def _search_batch[K](
        self,
        clips: Sequence[Floats],
        lookahead_ms: int | None,
        searches: Mapping[K, Sequence[Search]],
        kind: AnyDecoder,
    ) -> dict[K, list[list[int]]]:
        context = self.spec.context(lookahead_ms)
        streams = [Stream(self, context, kind, ENDPOINT_MS) for _ in clips]
        for stream, samples in zip(streams, clips, strict=True):
            stream.push(samples)
            stream.close()
        tokens: dict[K, list[list[int]]] = {key: [[] for _ in clips] for key in searches}
        while rows := [row for row, stream in enumerate(streams) if stream.n_ready]:
            with self.turn:
                _, frames, n_frames = self.encode([streams[row] for row in rows])
                for decoder, search in searches.items():
                    active = [search[row] for row in rows]
                    found = active[0].advance(self.network, active, frames, n_frames)
                    for row, emissions in zip(rows, found, strict=True):
                        tokens[decoder][row] += (emission.token for emission in emissions)
        return tokens

    def encode(
        self, streams: Sequence[Stream], max_frames: int = MAX_FRAMES_PER_STEP
    ) -> tuple[Floats, Floats, Integers]:
        """One step of ready streams with one context: samples, frames, and how many are real."""
        context, buffers = streams[0].context, [stream.buffer for stream in streams]
        n_ready = [buffer.n_ready for buffer in buffers]
        # Padding would spoil a cache, so only a stream that has ended may be shorter than the step.
        live = [n for n, buffer in zip(n_ready, buffers, strict=True) if not buffer.has_ended]
        n_frames = min(max(max_frames // context.chunk, 1) * context.chunk, max(n_ready), *live)
        start, n_mel = np.array([(b.position, b.n_mel_frames) for b in buffers]).T.copy()
        samples = np.stack([buffer.take(n_frames) for buffer in buffers])
        frames = self.network.encode(samples, start, n_mel, context, [s.cache for s in streams])
        return samples, frames, np.minimum(n_ready, n_frames)

    def _decode(self, streams: Sequence[Stream], max_frames: int) -> None:
        samples, frames, n_frames = self.encode(streams, max_frames)
        by_frame = samples[:, -frames.shape[1] * self.spec.frame_samples :]
        powers = np.square(by_frame).reshape(*frames.shape[:2], -1).sum(2)
        by_kind: dict[type[Search], list[int]] = defaultdict(list)
        for row, stream in enumerate(streams):
            by_kind[type(stream.search)].append(row)
        for kind, rows in by_kind.items():
            searches = [streams[row].search for row in rows]
            found = kind.advance(self.network, searches, frames[rows], n_frames[rows])
            for row, emissions in zip(rows, found, strict=True):
                stream = streams[row]
                stream.segmenter.add(emissions, powers[row, : n_frames[row]].tolist(), stream.limit)


class Stream:
    """One live recording, for one thread at a time. It keeps nothing that it has returned.

    Alone, call `feed` and `finish`. To batch several, `push` into each, have the recognizer
    `advance` them together, and collect each one's `results`.
    """

    def __init__(
        self, recognizer: Recognizer, context: Context, decoder: AnyDecoder, endpoint_ms: int | None
    ) -> None:
        if endpoint_ms is not None and endpoint_ms < 0:
            raise InputError(f"the endpoint's pause cannot be {endpoint_ms} ms")
        self._recognizer, self.context = recognizer, context
        spec, network = recognizer.spec, recognizer.network
        self.buffer, self.cache = SampleBuffer(spec, context), network.empty_cache(context)
        self.search = new_search(decoder, network)
        pause = endpoint_ms / 1000 if endpoint_ms else None
        self._n_samples, self._n_trailing = 0, 0
        self.is_fused = decoder == "accent" and recognizer.fusion is not None
        if isinstance(self.search, AccentSearch) and network.accent:
            fuser, self._n_trailing = None, network.accent.tail_samples
            if recognizer.fusion:
                if not pause:
                    raise InputError("fusion decodes one segment at a time, so it needs endpoints")
                fuser = SegmentFuser(network.accent, recognizer.fusion, spec.frame_seconds)
                self.search.listener = fuser.add
            spell = network.accent.tokens.__getitem__
            self.segmenter = Segmenter(
                spell, spec.frame_seconds, pause, fuser, self._n_trailing / SAMPLE_RATE
            )
        else:
            self.segmenter = Segmenter(
                Speller(recognizer.vocabulary).add, spec.frame_seconds, pause
            )

    @property
    def duration(self) -> float:
        """Seconds pushed so far."""
        return self._n_samples / SAMPLE_RATE

    @property
    def limit(self) -> float:
        """The latest time that a token may have. The last frames are partly padding."""
        return round(self.duration, 3) if self.buffer.has_ended else float("inf")

    @property
    def n_ready(self) -> int:
        """Frames that wait to be decoded."""
        return self.buffer.n_ready

    def feed(self, samples: ArrayLike) -> list[Segment]:
        """Decode any number of 16 kHz mono samples between -1 and 1, and return `results`."""
        self.push(samples)
        self._recognizer.advance([self])
        return self.results()

    def finish(self) -> list[Segment]:
        """Decode the last, partial chunk, and return the last segments. No padding is needed."""
        self.close()
        self._recognizer.advance([self])
        return self.results()

    def read(self, audio: str | Path | Floats | Iterable[Floats]) -> Iterator[Segment]:
        """Feed a whole recording, in steps as large as pay, and finish."""
        if isinstance(audio, str | Path):
            audio = stream_audio(audio)
        for block in [audio] if isinstance(audio, np.ndarray) else audio:
            self.push(block)
            while self.n_ready >= MAX_FRAMES_PER_STEP:
                self._recognizer.step([self])
                yield from self.results()
        yield from self.finish()

    def push(self, samples: ArrayLike) -> None:
        self.buffer.append(checked_samples(samples))
        self._n_samples = self.buffer.n_samples

    def close(self) -> None:
        """Say that no more samples will be pushed."""
        if self._n_trailing and not self.buffer.has_ended:
            self.buffer.append(np.zeros(self._n_trailing, np.float32))
        self.buffer.has_ended = True

    def results(self) -> list[Segment]:
        """The segments that have ended since the last call, then the open one if it has grown."""
        if self.buffer.has_ended and not self.n_ready:
            with self._recognizer.turn if self.is_fused else nullcontext():
                self.segmenter.close()
        return self.segmenter.take()
