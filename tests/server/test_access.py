import os
import signal
import subprocess
import sys
from urllib.parse import quote

import openai
import pytest
from websockets.exceptions import InvalidStatus

from tests.server.harness import Client, pcm, wav
from tests.support import kikitori

KEY = "s3cret/key="


def test_the_key_is_needed_for_all_but_health(start, clips, alone):
    server = start(key=KEY)
    assert server.transcribe(wav(clips[0])).text == alone[0]
    with pytest.raises(openai.AuthenticationError):
        server.openai.with_options(api_key="wrong").models.list()
    with server.begin_upload(1000) as raw:  # answered with no body sent
        assert raw.recv(12) == b"HTTP/1.1 401"
    header = {"Authorization": f"Bearer {KEY}"}
    assert server.say(pcm(clips[1]), additional_headers=header).text == alone[1]
    with server.connect(subprotocols=["kikitori", f"key.{quote(KEY, safe='')}"]) as live:
        assert live.subprotocol == "kikitori"
    for options in ({}, {"subprotocols": ["kikitori", "key.%ff"]}, {"query": {"key": KEY}}):
        with pytest.raises(InvalidStatus, match="401"):
            server.say(b"", **options)
    assert server.http.get("/v1/models", headers=header | {"Host": "asr.example"}).is_success


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "["}, 403),
    ],
)
def test_origin_and_host(server, headers, status):
    assert server.http.get("/v1/models", headers=headers).status_code == status


def test_other_sites_cannot_send_audio(server):
    with pytest.raises(InvalidStatus, match="403"):
        server.say(b"", origin="https://other.example")
    assert server.say(b"", origin=f"http://127.0.0.1:{server.port}").close_code == 1000
    with server.begin_upload(1000, "Origin: https://other.example\r\n") as raw:
        assert raw.recv(12) == b"HTTP/1.1 403"


def test_addresses_are_checked_before_the_model(server, monkeypatch):
    monkeypatch.delenv("KIKITORI_API_KEY", raising=False)
    for options, message in (
        (["--host", "0.0.0.0"], "set KIKITORI_API_KEY"),
        (["--port", server.port], "cannot listen"),
        (["--api-key", "鍵"], "ASCII"),
    ):
        result = kikitori("serve", "--model", "absent.nemo", *options)
        assert result.exit_code == 1 and message in result.stderr


def test_the_command(fitted, clips, alone):
    """`recognizer` has left the model's export in the cache."""
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        "from nemo_ext.cli import main; main()"
    )
    options = ["--model", fitted.run.model, "--port", "0", "--device", "cpu", "--precision", "fp32"]
    with subprocess.Popen(
        [sys.executable, "-c", code, "serve", *options, "--max-streams", "1"],
        env=os.environ | {"KIKITORI_API_KEY": KEY},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            first = process.stderr.readline()
            assert first.startswith("Listening on http://127.0.0.1:")
            server = Client(int(first.rsplit(":")[-1]), KEY)
            assert server.http.get("/v1/models").status_code == 401
            assert server.transcribe(wav(clips[0])).text == alone[0]
            header = {"Authorization": f"Bearer {KEY}"}
            with server.connect(additional_headers=header) as live:
                live.recv(5)
                assert server.say(b"", additional_headers=header).error == ("overloaded", 1013)
                process.send_signal(signal.SIGINT)
                modules, log = process.communicate(timeout=10)
        finally:
            process.kill()
    assert process.returncode == 130 and log == ""
    heavy = {"onnxruntime", "torch", "nemo", "nemo_ext.assess.assessor", "pyopenjtalk"}
    assert heavy & set(modules.split()) == {"onnxruntime"}
