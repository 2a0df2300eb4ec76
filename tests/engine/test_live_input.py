import ctypes.util
import io
import json
import os
import random
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
import soxr

from nemo_ext.engine.live_input import standard_input
from nemo_ext.engine.pcm import PcmDecoder
from nemo_ext.errors import InputError
from nemo_ext.scoring.cer import character_errors
from tests.support import tone, write

PATIENCE_SECONDS = 30


def pcm(samples):
    return np.rint(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def encoded(samples, kind):
    soundfile.write(file := io.BytesIO(), samples, 16_000, format=kind)
    return file.getvalue()


@pytest.fixture
def start(exported):
    """Starts `kikitori transcribe` as a process of its own."""
    with ExitStack() as stack:

        def start(*args, stdin=subprocess.PIPE, **environment):
            command = [sys.executable, "-c", "from nemo_ext.cli import main; main()", "transcribe"]
            process = subprocess.Popen(
                [*command, *args, "--model", exported, "--device", "cpu"],
                bufsize=0,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | environment,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def next_output(pipe):
    assert select.select([pipe], [], [], PATIENCE_SECONDS)[0], "nothing was written"
    return pipe.read(1 << 16).decode()


def rest(process):
    """Standard output, once the process has ended well."""
    assert process.wait(PATIENCE_SECONDS) == 0, process.stderr.read().decode()
    return process.stdout.read().decode()


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "16000", "48000"])
def test_text_comes_before_the_pipe_closes(start, fitted_clips, kind):
    text, samples = max(fitted_clips, key=lambda clip: len(clip[1]))
    if kind.isdigit():
        process = start("-", "--raw-rate", kind, PYTHONIOENCODING="ascii")
        process.stdin.write(pcm(soxr.resample(samples, 16_000, int(kind))))
    else:
        process = start("-")
        process.stdin.write(encoded(samples, kind))
    early = next_output(process.stdout)
    process.stdin.close()
    assert early.strip()
    assert character_errors(text, early + rest(process)).errors <= (kind == "48000")


@pytest.mark.parametrize("is_raw", [True, False])
def test_ctrl_c_keeps_the_last_words_from_a_pipe(start, fitted_clips, is_raw):
    text, samples = fitted_clips[0]
    process = start("-", "--format", "events", *["--raw-rate", "16000"] * is_raw)
    process.stdin.write(pcm(samples) if is_raw else encoded(samples, "WAV"))
    early = next_output(process.stdout)
    time.sleep(0.5)  # to empty the pipe
    process.send_signal(signal.SIGINT)
    events = map(json.loads, (early + rest(process)).splitlines())
    assert "".join(event["text"] for event in events if event["final"]) == text


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [(bytes(9999), [], "Give --raw-rate"), (b"", ["--raw-rate", "16000"], "no samples")],
    ids=["headerless", "empty"],
)
def test_a_bad_pipe_gets_one_line(start, data, options, cause):
    process = start("-", *options)
    text, log = process.communicate(data, PATIENCE_SECONDS)
    [line] = log.decode().splitlines()
    assert (process.returncode, text) == (1, b"")
    assert cause in line


def test_a_terminal_is_not_waited_on_for_audio(start):
    keyboard, terminal = os.openpty()
    _, log = start("-", stdin=terminal).communicate(timeout=PATIENCE_SECONDS)
    os.close(keyboard)
    os.close(terminal)
    assert b"nothing is piped" in log


needs_portaudio = pytest.mark.skipif(
    sys.platform != "linux" or not ctypes.util.find_library("portaudio"),
    reason="needs PortAudio on ALSA: apt install libportaudio2",
)


@needs_portaudio
def test_ctrl_c_keeps_the_last_words_from_a_microphone(start, fitted_clips, tmp_path):
    """ALSA plays a pipe as the device. It has no clock, so it takes samples as they are written."""
    text, samples = fitted_clips[0]
    os.mkfifo(speech := tmp_path / "speech")
    write(
        tmp_path / ".asoundrc",
        f'pcm.planted {{ type file; slave.pcm null; file "/dev/null"; infile "{speech}" }}',
    )
    data = pcm(soxr.resample(samples, 16_000, 44_100))  # PortAudio's rate, given the choice
    with speech.open("r+b", buffering=0) as device:
        options = "--microphone", "--input-device", "planted", "--format", "json"
        process = start(*options, HOME=str(tmp_path))
        assert "Listening" in next_output(process.stderr)
        device.write(data + bytes(4096))
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        time.sleep(0.2)
        os.set_blocking(device.fileno(), False)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            device.write(bytes(4096))  # the device cannot stop in the middle of a read
            time.sleep(0.01)
    heard = json.loads(rest(process))
    assert heard["duration"] == pytest.approx(len(samples) / 16_000, abs=0.1)
    # Resampled twice, the clip is no longer quite the one that the model has learnt by heart.
    assert character_errors(text, heard["text"]).rate < 0.25
    assert heard["text"].endswith(text[-2:])


def test_live_input_may_be_read_in_any_thread(tmp_path, monkeypatch):
    with write(tmp_path / "raw", "\0" * 200).open() as raw, ThreadPoolExecutor() as pool:
        monkeypatch.setattr(sys, "stdin", raw)
        assert pool.submit(sum, map(len, standard_input(16_000))).result() == 100


@needs_portaudio
def test_an_unknown_microphone_gets_one_line(start, tmp_path):
    process = start("--microphone", "--input-device", "no such input", HOME=str(tmp_path))
    [line] = process.communicate(timeout=PATIENCE_SECONDS)[1].decode().splitlines()
    assert line.startswith("error: no microphone")


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
@pytest.mark.parametrize("encoding", ["s16le", "f32le"])
def test_raw_bytes_may_be_cut_anywhere(rate, encoding):
    wave, rng, decoder = tone(rate=rate)[:, 0], random.Random(0), PcmDecoder(rate, encoding)
    data, blocks = io.BytesIO(pcm(wave) if encoding == "s16le" else wave.tobytes()), []
    while piece := data.read(rng.randint(1, 999)):
        blocks.append(decoder.decode(piece))
    samples = np.concatenate([*blocks, decoder.decode(b"", is_last=True)])
    assert len(samples) == 16_000
    assert np.abs(samples - tone()[:, 0])[200:-200].max() < 1e-3


def test_an_unknown_encoding_is_not_taken_for_floats():
    with pytest.raises(InputError, match="s16le or f32le"):
        PcmDecoder(16_000, "pcm_s16le")
