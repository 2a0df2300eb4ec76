import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import openai
import pytest

from tests.server.harness import Watched, outcome, pcm, send_all, wait_for, wav


def test_a_crowd_with_bad_clients_in_it(start, recognizer, clips, alone):
    model = Watched(recognizer, step_seconds=0.02)
    server = start(model, max_streams=8, max_uploads=2)

    def speak(live, number):
        send_all(live, pcm(clips[number]), size=999)
        return outcome(live).text

    def misbehave(live, fault):
        live.send(pcm(clips[-1]))
        fault(live)
        return outcome(live).close_code

    def upload(number):
        while True:
            try:
                return server.transcribe(wav(clips[number])).text
            except openai.InternalServerError as error:
                assert (error.status_code, error.code) == (503, "overloaded")
                time.sleep(0.05)

    faults = [
        (lambda live: live.socket.shutdown(socket.SHUT_RDWR), 1006),
        (lambda live: live.socket.sendall(b"\x8f\x80\0\0\0\0"), 1002),  # no such opcode
        (lambda live: live.send(b"\xff", text=True), 1007),
        (lambda live: live.send("{"), 1008),
    ]
    for first in (0, 4, 8):  # each wave needs every slot back
        numbers = range(first, first + 4)
        with ExitStack() as stack, ThreadPoolExecutor(16) as pool:
            lives = [stack.enter_context(server.connect()) for _ in range(8)]
            assert all(json.loads(live.recv(5))["type"] == "ready" for live in lives)
            for _ in range(3):
                assert server.say(pcm(clips[0])).error == ("overloaded", 1013)
            codes = pool.map(misbehave, lives[4:], [fault for fault, _ in faults])
            spoken, uploaded = pool.map(speak, lives, numbers), pool.map(upload, numbers)
            assert list(spoken) == list(uploaded) == alone[first : first + 4]
            assert list(codes) == [code for _, code in faults]
        server.wait_for_slots()
    assert max(model.batch_sizes) >= 3


def test_a_client_that_stops_reading_loses_its_slot(start, speech, clips, alone):
    server = start(max_streams=2, send_seconds=0.3)
    options = {"sock": server.raw(receive_buffer=1024), "max_queue": 1}
    with server.connect({"decoder": "ctc"}, **options) as deaf, ThreadPoolExecutor(1) as pool:
        deaf.recv(5)
        sending = pool.submit(send_all, deaf, pcm(speech) * 6, 64_000)
        try:
            assert server.say(pcm(clips[0])).text == alone[0]
            server.wait_for_slots()
            sending.result(10)  # it is blocked until the server cuts the connection
            assert "done" not in [message["type"] for message in outcome(deaf).messages]
        finally:
            with suppress(OSError):
                deaf.socket.shutdown(socket.SHUT_RDWR)


def test_live_audio_does_not_wait_for_bulk(start, recognizer, speech, clips, alone):
    model = Watched(recognizer, step_seconds=0.03)
    server = start(model)
    with ThreadPoolExecutor(2) as pool, server.connect() as hasty:
        pool.submit(send_all, hasty, pcm(speech), 32_000)
        with server.transcribe(wav(speech), stream=True):
            n_before = len(model.batch_sizes)
            assert server.say(pcm(clips[0]), size=10**6).text == alone[0]
            assert len(model.batch_sizes) - n_before < 20  # the other two need over 60
            server.wait_for_slots(streams=1, uploads=1)
        hasty.socket.shutdown(socket.SHUT_RDWR)
    assert model.most_ready * recognizer.spec.frame_seconds < 30  # of the 600 s that each sent


def test_a_machine_that_is_too_slow_says_so(start, recognizer, speech, clips, alone):
    model = Watched(recognizer, step_seconds=2.84)  # for 2.24 s of audio
    server = start(model, max_lag_seconds=1.1)
    with server.connect() as live:
        live.send(pcm(speech[: 15 * 16_000]))
        wait_for(lambda: server.http.get("/health").json()["status"] == "behind")
        assert server.say(b"").error == ("overloaded", 1013)
        assert outcome(live).error == ("overloaded", 1013)
    model.step_seconds = 0
    server.wait_for_slots()
    assert server.say(pcm(clips[0])).text == alone[0]


def test_the_worker_survives_a_failed_step(start, recognizer, clips, alone):
    model = Watched(recognizer)
    server = start(model)
    with server.connect() as bystander:
        model.error = MemoryError()
        assert server.say(pcm(clips[0])).error == ("internal_error", 1011)
        with pytest.raises(openai.InternalServerError):
            server.transcribe(wav(clips[0]))
        model.error = None
        send_all(bystander, pcm(clips[1]))
        assert outcome(bystander).text == alone[1]


def test_connections_are_limited_and_silent_ones_are_closed(start):
    server = start(
        max_streams=1, max_uploads=0, max_assessments=0, spare_connections=1, idle_seconds=0.5
    )
    with server.raw() as mute, server.raw() as slow, server.raw() as extra:
        slow.sendall(b"GET /hea")
        for raw, answer in ((extra, b"HTTP/1.1 503"), (mute, b""), (slow, b"")):
            raw.settimeout(5)
            assert raw.recv(12) == answer
