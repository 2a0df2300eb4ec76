"""A real server on loopback, and clients for it."""

import io
import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlencode

import httpx
import numpy as np
import openai
import soundfile
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from nemo_ext.server.app import create_app
from nemo_ext.server.examiner import Examiner
from nemo_ext.server.limits import Limits
from nemo_ext.server.listener import bind, create_server
from tests.server.fake_assessor import FakeAssessor

END = '{"type": "end"}'
ASSESS = "/v1/assess"
UPLOADS = "/v1/audio/transcriptions"


def pcm(samples):
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def heard(samples):
    """What the server makes of `pcm(samples)`."""
    return np.frombuffer(pcm(samples), "<i2").astype(np.float32) / 32768


def wav(samples):
    file = io.BytesIO()
    soundfile.write(file, np.frombuffer(pcm(samples), "<i2"), 16_000, format="WAV")
    return "clip.wav", file.getvalue()


def wait_for(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Watched:
    """The real recognizer, whose steps are recorded, and may be slowed or made to fail."""

    def __init__(self, recognizer, step_seconds=0.0):
        self.real = recognizer
        self.step_seconds, self.error = step_seconds, None
        self.batch_sizes, self.most_ready = [], 0

    def __getattr__(self, name):
        return getattr(self.real, name)

    def step(self, streams, max_frames):
        if self.error:
            raise self.error
        self.batch_sizes.append(len(streams))
        self.most_ready = max(self.most_ready, *(stream.n_ready for stream in streams))
        time.sleep(self.step_seconds)
        return self.real.step(streams, max_frames)


@dataclass
class Outcome:
    messages: list
    close_code: int | None

    @property
    def text(self):
        return "".join(message["text"] for message in self.messages if message["type"] == "final")

    @property
    def error(self):
        return self.messages[-1]["error"]["code"], self.close_code


def outcome(live):
    messages = []
    with suppress(ConnectionClosed):
        while True:
            messages.append(json.loads(live.recv(20)))
    return Outcome(messages, live.close_code)


def send_all(live, data, size=6400):
    with suppress(ConnectionClosed):
        for start in range(0, len(data), size):
            live.send(data[start : start + size])
        live.send(END)


class Client:
    def __init__(self, port, key=None):
        self.port = port
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
        self.openai = openai.OpenAI(
            base_url=f"http://127.0.0.1:{port}/v1", api_key=key or "unused", max_retries=0
        )

    def transcribe(self, file, **options):
        return self.openai.audio.transcriptions.create(file=file, model="whisper-1", **options)

    def assess(self, file, headers=None, **fields):
        return self.http.post(ASSESS, files={"file": file}, data=fields, headers=headers)

    def connect(self, query=None, **options):
        url = f"ws://127.0.0.1:{self.port}/v1/live?{urlencode(query or {})}"
        return connect(url, **{"proxy": None, "max_queue": None, "close_timeout": 0.2} | options)

    def say(self, data, query=None, size=6400, **options):
        with self.connect(query, **options) as live:
            send_all(live, data, size)
            return outcome(live)

    def raw(self, receive_buffer=None):
        raw = socket.socket()
        if receive_buffer:
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        raw.connect(("127.0.0.1", self.port))
        return raw

    def begin_upload(self, n_bytes, headers="", path=UPLOADS):
        """A connection that has sent the headers, and none of the body."""
        raw = self.raw()
        raw.settimeout(10)
        raw.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {n_bytes}\r\n"
            f"Content-Type: multipart/form-data; boundary=b\r\n{headers}\r\n".encode()
        )
        return raw

    def wait_for_slots(self, streams=0, uploads=0, assessments=0):
        wanted = {
            "status": "ok",
            "streams": streams,
            "uploads": uploads,
            "assessments": assessments,
        }
        wait_for(lambda: self.http.get("/health").json() == wanted)


@contextmanager
def running(recognizer, key=None, examiner=None, **limits):
    limits, examiner = Limits(**limits), examiner or Examiner(FakeAssessor)
    server = create_server(create_app(recognizer, examiner, key, limits), limits)
    with bind("127.0.0.1", 0, key) as listener:
        client = Client(listener.getsockname()[1], key)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield client
            client.wait_for_slots()
        finally:
            client.http.close()
            client.openai.close()
            server.should_exit = True
            thread.join()
