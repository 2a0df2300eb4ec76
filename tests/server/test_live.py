import json

import numpy as np
import pytest
import soxr

from nemo_ext.engine.pcm import PcmDecoder
from tests.server.harness import heard, outcome, pcm


@pytest.mark.parametrize(("lookahead_ms", "decoder"), [(1040, "rnnt"), (80, "ctc"), (0, "rnnt")])
def test_finals_are_the_engines(server, recognizer, clips, lookahead_ms, decoder):
    samples = np.concatenate([clips[0], np.zeros(16_000), clips[1]])
    options = {"lookahead_ms": lookahead_ms, "decoder": decoder, "endpoint_ms": 300}
    expected = recognizer.transcribe(heard(samples), **options)
    result = server.say(pcm(samples), options, size=1001)  # cut within samples
    finals = [(m["text"], m["start"], m["end"]) for m in result.messages if m["type"] == "final"]
    assert finals and finals == [(s.text, s.start, s.end) for s in expected.segments]
    assert result.messages[0].items() >= {"type": "ready", **options}.items()
    assert result.messages[-1] == {"type": "done", "duration": round(expected.duration, 3)}
    assert result.close_code == 1000


def test_text_comes_before_the_end(server, clips, alone):
    with server.connect() as live:
        assert json.loads(live.recv(5))["lookahead_ms"] == 1040
        live.send(pcm(clips[0])[: 2 * 19_000])  # one chunk
        partial = json.loads(live.recv(5))
    assert partial["type"] == "partial" and partial["text"] and alone[0].startswith(partial["text"])


def test_other_rates_and_encodings(server, recognizer, clips):
    data = soxr.resample(clips[2], 16_000, 48_000).astype("<f4").tobytes()
    expected = recognizer.transcribe(PcmDecoder(48_000, "f32le").decode(data, is_last=True)).text
    assert server.say(data, {"sample_rate": 48_000, "encoding": "f32le"}).text == expected != ""


def test_a_stream_without_audio_ends_cleanly(server):
    assert server.say(b"").messages[1:] == [{"type": "done", "duration": 0}]


@pytest.mark.parametrize(
    "query",
    [
        {"lookahead_ms": 7},
        {"decoder": "beam"},
        {"sample_rate": 1},
        {"encoding": "mp3"},
        {"endpoint_ms": 0},
        {"rate": 8000},
    ],
)
def test_bad_options_are_named(server, query):
    result = server.say(b"", query)
    assert result.error == ("invalid_request", 1008)
    assert [result.messages[0]["error"]["param"]] == list(query)


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ("hello", ("invalid_request", 1008)),
        ("[" * 100_000, ("invalid_request", 1008)),
        (np.float32("nan").tobytes(), ("invalid_audio", 1007)),
        (np.float32(1e30).tobytes(), ("invalid_audio", 1007)),
    ],
    ids=["text", "nested", "nan", "huge"],
)
def test_bad_messages(server, message, error):
    with server.connect({"encoding": "f32le"}) as live:
        live.send(message)
        assert outcome(live).error == error


def test_limits(start):
    server = start(idle_seconds=0.3, max_audio_seconds=2, max_message_bytes=10_000)
    with server.connect() as silent:
        silent.send(b"")
        assert outcome(silent).error == ("timeout", 1008)
    assert server.say(bytes(64_000)).close_code == 1000
    assert server.say(bytes(64_002)).error == ("too_large", 1009)
    with server.connect() as live:
        live.send(bytes(10_002))
        assert outcome(live).close_code == 1009


def test_a_stream_that_falls_idle_still_gets_its_last_words(start, fitted_clips):
    text, samples = fitted_clips[0]
    with start(idle_seconds=0.3).connect() as live:
        live.send((samples * 32767).astype("<i2").tobytes())
        messages = [json.loads(live.recv(10))]
        while messages[-1]["type"] != "error":
            messages.append(json.loads(live.recv(10)))
    assert "".join(message["text"] for message in messages if message["type"] == "final") == text
