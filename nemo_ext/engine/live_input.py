"""Blocks of samples from standard input or a microphone, as soon as they arrive."""

import signal
import sys
from collections.abc import Iterator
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
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:  # no waiting to fill
        if raw_rate is None:
            try:
                yield from stream_audio(
                    OpenAudio(Path("standard input"), pipe), block_seconds=_BLOCK_SECONDS
                )
            except AudioError as error:
                raise AudioError(f"{error}. For samples with no header, give --raw-rate.") from None
            return
        decoder = PcmDecoder(raw_rate)
        while data := pipe.read(_READ_BYTES):
            yield decoder.decode(data)
        yield decoder.decode(b"", is_last=True)


def microphone(name: str | None) -> Iterator[Samples]:
    """Until Ctrl-C, which ends the recording and so still gives its last words."""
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
        raise InputError(f"no microphone ({error}); inputs: {', '.join(found) or 'none'}") from None
    decoder = PcmDecoder(round(recording.samplerate))
    previous = signal.signal(signal.SIGINT, lambda *_: recorded.put(None))
    try:
        with recording:
            log.info("Listening. Ctrl-C ends.")
            for data in iter(recorded.get, None):
                yield decoder.decode(data)
    finally:
        signal.signal(signal.SIGINT, previous)
    yield decoder.decode(b"", is_last=True)
