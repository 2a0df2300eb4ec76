"""Any audio or video file to mono float samples."""

import hashlib
import io
import logging
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

SAMPLE_RATE = 16_000
_BAD_PACKETS_ALLOWED, _BAD_SHARE_ALLOWED = 10, 0.02
_MIN_GAP_SECONDS, _MAX_GAP_SECONDS = 0.2, 600  # beyond that, a broadcast's clock has jumped
CHECKSUM_DIGITS = 16
_ROUNDING_SECONDS = 1e-5
_MAX_MISSING_SECONDS = 2.0  # at the end of an MP4, whose tracks are edited and padded
_MIN_RATE, _MAX_RATE, _MAX_CHANNELS = 1_000, 768_000, 64
MAX_AMPLITUDE = 256  # 48 dB over full scale, which is more than a float recorder gives

Samples = NDArray[np.float32]


class AudioError(OSError):
    """The file is missing, empty or not decodable to its end, or samples are of a wrong kind."""


@dataclass(frozen=True, slots=True)
class AudioFile:
    path: Path
    span: tuple[int, int] | None = None  # (offset, size) in bytes of a member of a tar


@dataclass(frozen=True, slots=True)
class OpenAudio:
    """A pipe or an upload. It is read from where it stands, and not closed."""

    path: Path  # what errors call it
    content: BinaryIO


@dataclass(frozen=True, slots=True)
class AudioInfo:
    sample_rate: int
    n_samples: int
    n_channels: int
    checksum: str  # the first hex digits of the file's SHA-256

    @property
    def seconds(self) -> float:
        return self.n_samples / self.sample_rate


def stream_audio(
    file: str | Path | AudioFile | OpenAudio,
    sample_rate: int = SAMPLE_RATE,
    channel: int | None = None,
    block_seconds: float = 1.0,
    strict: bool = False,
) -> Iterator[Samples]:
    """Decode in blocks. Channels are averaged unless `channel` picks one.

    Unless `strict`, a few bad packets are skipped with a warning, as a player would skip them.
    """
    file = AudioFile(Path(file)) if isinstance(file, str | Path) else file
    # Joined recordings can change rate or layout midway, and a resampler takes only one.
    for _, frames in groupby(
        _decode(file, strict), lambda f: (f.rate, f.layout.name, f.format.name)
    ):
        size = round(sample_rate * block_seconds)
        resampler = av.AudioResampler(format="flt", rate=sample_rate, frame_size=size)
        for frame in frames:
            frame.pts = None
            yield from (_mono(file, block, channel) for block in resampler.resample(frame))
        yield from (_mono(file, block, channel) for block in resampler.resample(None))


def load_audio(
    file: str | Path | AudioFile, sample_rate: int = SAMPLE_RATE, channel: int | None = None
) -> Samples:
    blocks = stream_audio(file, sample_rate, channel, strict=True)
    return np.concatenate([np.empty(0, np.float32), *blocks])


def measure_audio(file: AudioFile) -> AudioInfo:
    """Decode the whole file: headers misstate MP3 lengths and hide damage."""
    seconds = 0.0
    for frame in _decode(file):
        seconds += frame.samples / frame.rate
        if frame.format.name in ("flt", "dbl"):  # float WAV; lossy decoders give planar formats
            _require_in_range(f"{file.path}: the audio", frame.to_ndarray())
    with open_bytes(file) as source:
        checksum = hashlib.file_digest(source, "sha256").hexdigest()[:CHECKSUM_DIGITS]
    return AudioInfo(frame.rate, round(seconds * frame.rate), frame.layout.nb_channels, checksum)


def checked_samples(audio: ArrayLike) -> Samples:
    """A caller's own samples, which must be mono, floating-point and finite."""
    samples = np.asarray(audio)
    if samples.ndim != 1 or samples.dtype.kind != "f":
        raise AudioError(
            f"expected mono float samples, got {samples.dtype} of shape {samples.shape}"
        )
    _require_in_range("the audio", samples)
    return samples.astype(np.float32, copy=False)


def open_bytes(file: AudioFile) -> io.BufferedReader | io.BytesIO:
    if file.span is None:
        return file.path.open("rb")
    with file.path.open("rb") as archive:
        archive.seek(file.span[0])
        return io.BytesIO(archive.read(file.span[1]))


def _require_plausible(file: AudioFile | OpenAudio, frame: av.AudioFrame) -> None:
    """At 1 Hz a small file lasts for days, and at 1 GHz the resampler's filter fills the memory."""
    if not _MIN_RATE <= frame.rate <= _MAX_RATE or frame.layout.nb_channels > _MAX_CHANNELS:
        raise AudioError(
            f"{file.path}: {frame.layout.nb_channels} channels at {frame.rate} Hz; up to "
            f"{_MAX_CHANNELS} channels at {_MIN_RATE} to {_MAX_RATE} Hz can be read"
        )


def _require_in_range(subject: str, samples: NDArray[Any]) -> None:
    if not np.isfinite(peak := np.abs(samples).max(initial=0)):
        raise AudioError(f"{subject} holds NaN or infinite samples")
    if peak > MAX_AMPLITUDE:
        raise AudioError(f"{subject} must run from -1 to 1; divide 16-bit samples by 32768")


def _require_whole(
    file: AudioFile | OpenAudio, stream: av.AudioStream, seconds: float, last_time: float
) -> None:
    """FLAC and MP4 state their true length, unless piped. Other formats' headers only guess."""
    kind, unit = stream.container.format.name, float(stream.time_base or 0)
    declared = (stream.duration or 0) * unit
    if "mp4" in kind:  # by its clock, since its sound may have gaps
        seconds, slack = last_time, _MAX_MISSING_SECONDS
    else:
        slack = _ROUNDING_SECONDS if kind == "flac" else declared
    if seconds < declared - slack:
        raise AudioError(f"{file.path}: corrupt; only {seconds:.2f} of its {declared:.2f} s decode")


def _mono(file: AudioFile | OpenAudio, frame: av.AudioFrame, channel: int | None) -> Samples:
    channels = frame.to_ndarray().astype(np.float32, copy=False).reshape(frame.samples, -1)
    _require_in_range(f"{file.path}: the audio", channels)
    if channel and channel >= channels.shape[1]:
        raise AudioError(f"{file.path}: no channel {channel}; they are counted from 0")
    if channel is None and channels.shape[1] > 1:
        return channels.mean(axis=1)
    return channels[:, channel or 0]


def _in_step_with_picture(frames: Iterator[av.AudioFrame], clock: float) -> Iterator[av.AudioFrame]:
    """Silence where a video's sound starts late or drops out: subtitles go by its clock."""
    for frame in frames:
        gap = 0.0 if frame.time is None else frame.time - clock
        if gap > _MIN_GAP_SECONDS:
            n_missing = round(gap * frame.rate) if gap <= _MAX_GAP_SECONDS else 0
            for start in range(0, n_missing, frame.rate):
                size = min(frame.rate, n_missing - start)
                silence = av.AudioFrame.from_ndarray(
                    np.zeros((1, size * frame.layout.nb_channels), np.int16),
                    layout=frame.layout.name,
                )
                silence.rate = frame.rate
                yield silence
            clock += gap
        clock += frame.samples / frame.rate
        yield frame


def _skipping_bad_packets(
    packets: Iterator[av.Packet[av.AudioStream]], name: Path
) -> Iterator[av.AudioFrame]:
    n_bad = 0
    for number, packet in enumerate(packets):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            n_bad += 1
            if n_bad > _BAD_PACKETS_ALLOWED + number * _BAD_SHARE_ALLOWED:
                raise
    if n_bad:
        logging.getLogger(__name__).warning(f"{name}: skipped {n_bad} damaged audio packets")


def _decode(file: AudioFile | OpenAudio, strict: bool = True) -> Iterator[av.AudioFrame]:
    """Yield at least one frame, or raise."""
    seconds = clock = 0.0
    try:
        with (
            nullcontext(file.content) if isinstance(file, OpenAudio) else open_bytes(file) as source
        ):
            if isinstance(source, io.BufferedReader) and not source.peek(1):
                raise AudioError(f"{file.path}: the file is empty")
            # With no protocol allowed, a playlist cannot make FFmpeg open other files or URLs.
            options = {"protocol_whitelist": "none"}
            if not source.seekable():  # or FFmpeg listens for seconds before it says anything
                options |= {"probesize": "32768", "analyzeduration": "100000"}
            if file.path.suffix.lower() == ".wav":  # or it spends milliseconds looking for DTS
                options["max_probe_packets"] = "1"
            with av.open(source, "r", options=options) as container:
                if not container.streams.audio:
                    raise AudioError(f"{file.path}: the file has no audio track")
                stream = container.streams.audio[0]
                if container.format.name == "flac":
                    # Unasked, FFmpeg ignores FLAC's checksums, and it skips frames it cannot find.
                    stream.codec_context.options = {"err_detect": "crccheck+explode"}
                frames = container.decode(stream)
                if not strict and container.format.name != "flac":
                    frames = _skipping_bad_packets(container.demux(stream), file.path)
                if container.streams.video and source.seekable():
                    frames = _in_step_with_picture(
                        frames, (container.start_time or 0) / av.time_base
                    )
                for frame in frames:
                    _require_plausible(file, frame)
                    seconds += frame.samples / frame.rate
                    clock = frame.time or clock
                    yield frame
                _require_whole(file, stream, seconds, clock)
    except av.FFmpegError as error:
        cause = f"corrupt after {seconds:.1f} s" if seconds else "corrupt, or not an audio file"
        raise AudioError(f"{file.path}: {cause} ({error.strerror})") from None
    except AudioError:
        raise
    except OSError as error:
        raise AudioError(f"{file.path}: {error.strerror}") from None
    if not seconds:
        raise AudioError(f"{file.path}: the file holds no samples")
