import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

from nemo_ext.assess import MAX_SECONDS
from nemo_ext.assess.assessor import Assessor
from nemo_ext.assess.expected import expect
from nemo_ext.errors import InputError
from nemo_ext.server import assessments, examiner, listener
from nemo_ext.server.examiner import Examiner
from nemo_ext.server.worker import Worker
from tests.server.fake_assessor import WRONG_ACCENT
from tests.server.harness import ASSESS, UPLOADS, heard, pcm, wait_for, wav
from tests.support import kikitori

TONE = 0.3 * np.sin(np.arange(16_000) / 10)


def error(response):
    return response.status_code, response.json()["error"]["code"]


def test_an_assessment_and_no_transcription(serve, assessor):
    server = serve()
    answer = server.assess(wav(TONE), text="飴").json()
    assert answer == json.loads(json.dumps(WRONG_ACCENT.as_dict(with_pitch=True)))
    server.assess(wav(TONE), text="飴", reading="ア'メ")
    server.assess(wav(TONE), text=" ", reading="")
    samples, expectations = zip(*assessor.calls, strict=True)
    assert np.array_equal(samples[0], heard(TONE))
    assert expectations == (expect("飴", None), expect(None, "ア'メ"), None)

    assert server.openai.models.list().data == []
    refused = server.http.post(UPLOADS, files={"file": wav(TONE)})
    assert error(refused) == (404, "not_found") and "--model" in refused.text
    assert server.say(b"").error == ("not_found", 1008)


def test_refusals(serve, assessor, monkeypatch):
    server, key = serve(key="k", max_upload_mb=3), {"Authorization": "Bearer k"}
    assert error(server.assess(wav(TONE))) == (401, "invalid_api_key")
    foreign = key | {"Origin": "https://other.example"}
    assert error(server.assess(wav(TONE), foreign)) == (403, "forbidden")
    assert error(server.assess(("a.wav", b"not audio"), key)) == (400, "invalid_audio")
    assert error(server.assess(("a.wav", bytes(3 * 10**6)), key)) == (413, "too_large")
    assert error(server.http.post(ASSESS, json={}, headers=key)) == (400, "invalid_request")
    for field in ("text", "reading"):
        refused = server.assess(wav(TONE), key, **{field: "hello"})
        assert error(refused) == (400, "invalid_request") and f"the {field}" in refused.text

    blocks, stream_audio = [], assessments.stream_audio
    monkeypatch.setattr(
        assessments,
        "stream_audio",
        lambda file: (blocks.append(b) or b for b in stream_audio(file)),
    )
    assert error(server.assess(wav(np.tile(TONE, MAX_SECONDS + 30)), key)) == (413, "too_large")
    assert sum(map(len, blocks)) == (MAX_SECONDS + 1) * 16_000
    assert not assessor.calls
    assert server.assess(wav(np.tile(TONE, MAX_SECONDS)), key).is_success


def test_the_queue_is_bounded_and_skips_those_who_left(serve, assessor):
    server = serve(max_assessments=3)
    assessor.may_answer.clear()
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    body = server.http.build_request("POST", ASSESS, files={"file": wav(TONE)}, headers=form).read()
    with ThreadPoolExecutor(2) as pool:
        answers = [pool.submit(server.assess, wav(TONE)) for _ in range(2)]
        wait_for(lambda: assessor.calls)
        with server.begin_upload(len(body), path=ASSESS) as raw:
            raw.sendall(body)
            server.wait_for_slots(assessments=3)  # so the event loop is free
            assert error(server.assess(wav(TONE))) == (503, "overloaded")
        server.wait_for_slots(assessments=3)
        assert len(assessor.calls) == 1
        assessor.may_answer.set()
        assert all(answer.result().is_success for answer in answers)
    server.wait_for_slots()
    assert len(assessor.calls) == 2


def test_live_audio_goes_first(serve, assessor, recognizer, clips, alone, monkeypatch):
    server = serve(recognizer)
    assessor.may_answer.clear()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(server.assess, wav(TONE))
        wait_for(lambda: assessor.calls)
        assert server.say(pcm(clips[0])).text == alone[0]
        monkeypatch.setattr(Worker, "is_late", True)
        second = pool.submit(server.assess, wav(TONE))
        server.wait_for_slots(assessments=2)
        assessor.may_answer.set()
        assert first.result().is_success
        time.sleep(0.15)
        assert not second.done()
        with monkeypatch.context() as patch:
            patch.setattr(Worker, "is_behind", True)
            assert error(second.result()) == (503, "overloaded")


def test_loading_on_demand(serve, assessor, monkeypatch, caplog):
    may_load, failures = threading.Event(), [InputError("/secret/head: no such folder")]

    def load():
        if failures:
            raise failures.pop()
        assert may_load.wait(10)
        return assessor

    def status():
        return server.http.get(ASSESS).json()["status"]

    server = serve(examiner=Examiner(load))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "nemo_ext.assess.expected", None)
        refused = server.assess(wav(TONE))
    assert error(refused) == (503, "unavailable") and "kikitori[assess]" in refused.text
    assert server.assess(wav(TONE), text="hello").status_code == 400 and failures
    refused = server.assess(wav(TONE))
    assert error(refused) == (503, "unavailable") and status() == "unloaded"
    assert "/secret" in caplog.text and "/secret" not in refused.text
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(server.assess, wav(TONE))
        wait_for(lambda: status() == "loading")
        may_load.set()
        assert answer.result().is_success and status() == "ready"


def test_the_command_warms_the_assessor_before_it_serves(assessor, monkeypatch, tmp_path):
    steps = []
    monkeypatch.setattr(examiner, "load_assessor", lambda *args: steps.append(args) or assessor)
    monkeypatch.setattr(listener, "serve", lambda *_: steps.append(len(assessor.calls)))
    options = ["--port", 0, "--assess-model", tmp_path, "--threads", 1]
    assert kikitori("serve", *options).exit_code == 0
    assert steps == [(tmp_path, 1), 1]


def test_warming_reaches_the_model():
    model = Mock(**{"hear.side_effect": ZeroDivisionError})
    with pytest.raises(ZeroDivisionError):
        Examiner(lambda: Assessor(model)).warm()


def test_the_page_needs_no_key_and_serves_nothing_else(serve):
    server = serve(key="k")
    for path in ("/", "/page/main.js"):
        assert "default-src 'none'" in server.http.get(path).headers["Content-Security-Policy"]
        assert server.http.get(path).headers.get_list("X-Content-Type-Options") == ["nosniff"]
    for path in (ASSESS, "/page/%2e%2e/app.py", "/page/"):
        assert server.http.get(path).status_code == 401
