"""Blocks of samples from standard input or a microphone, as soon as they arrive."""

import io
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue

from nemo_ext.audio import AudioError, OpenAudio, Samples, stream_audio
from nemo_ext.console import log
from nemo_ext.engine.pcm import PcmDecoder
from nemo_ext.errors import InputError

_READ_BYTES = 1 << 16
_BLOCK_SECONDS = 0.04


def standard_input(raw_rate: int | None) -> Iterator[Samples]:
    """Any format that can be read from a pipe, or with `raw_rate`, headerless 16-bit mono."""
    decoder = None if raw_rate is None else PcmDecoder(raw_rate)
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("- reads audio from standard input, but nothing is piped into it")
    return _piped(decoder)


def _piped(decoder: PcmDecoder | None) -> Iterator[Samples]:
    has_begun = False
    with _Pipe(sys.stdin.fileno(), closefd=False) as pipe, _on_ctrl_c(pipe.end):
        if decoder:
            while data := pipe.read(_READ_BYTES):
                has_begun = True
                yield decoder.decode(data)
            if not has_begun:
                raise AudioError("standard input: it holds no samples")
            yield decoder.decode(b"", is_last=True)
            return
        audio = OpenAudio(Path("standard input"), pipe)
        try:
            for block in stream_audio(audio, block_seconds=_BLOCK_SECONDS):
                has_begun = True
                yield block
        except AudioError as error:
            if not has_begun:
                hint = "Give --raw-rate for samples with no header, and MP4 or M4A by its path."
                raise AudioError(f"{error}. {hint}") from None
            if not pipe.has_ended:  # Ctrl-C cuts a compressed frame in two
                raise


class _Pipe(io.FileIO):
    """Unbuffered, so a read gives what has arrived. A signal handler can `end` it."""

    has_ended = _is_waiting = False

    def read(self, size: int | None = -1, /) -> bytes:
        try:
            self._is_waiting = True
            data = b"" if self.has_ended else super().read(size)
            self._is_waiting = False
        except EOFError:
            return b""
        return data

    def end(self) -> None:
        self.has_ended = True
        if self._is_waiting:
            raise EOFError  # or Python would resume the read


@contextmanager
def _on_ctrl_c(end: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C ends the audio, so that its last words are still written. A second quits."""

    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)
        end()

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def microphone(name: str | None = None) -> Iterator[Samples]:
    """Until Ctrl-C, or until it is closed. `name` is an input's number, or part of its name."""
    try:
        import sounddevice
    except OSError:
        raise InputError("the microphone needs PortAudio: apt install libportaudio2") from None

    recorded: SimpleQueue[bytes | None] = SimpleQueue()  # so a slow step loses no audio
    try:
        recording = sounddevice.RawInputStream(
            device=int(name) if name and name.isdigit() else name,
            channels=1,
            dtype="int16",
            latency=_BLOCK_SECONDS,
            callback=lambda data, *_: recorded.put(bytes(data)),
            finished_callback=lambda: recorded.put(None),
        )
    except (sounddevice.PortAudioError, ValueError) as error:
        found = [d["name"] for d in sounddevice.query_devices() if d["max_input_channels"]]
        cause = " ".join(str(error).split())  # an ambiguous name gets a line for each match
        raise InputError(f"no microphone ({cause}); inputs: {', '.join(found) or 'none'}") from None
    try:
        with _on_ctrl_c(lambda: recorded.put(None)), recording:
            decoder = PcmDecoder(round(recording.samplerate))
            log.info("Listening. Ctrl-C ends.")
            for data in iter(recorded.get, None):
                yield decoder.decode(data)
    except sounddevice.PortAudioError as error:
        raise AudioError(f"microphone: {error}") from None
    yield decoder.decode(b"", is_last=True)
