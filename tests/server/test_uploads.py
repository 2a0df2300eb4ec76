import av
import numpy as np
import openai
import pytest
from openai.types.audio import Transcription, TranscriptionVerbose

from nemo_ext.engine.subtitles import subtitles
from tests.server.harness import UPLOADS, Watched, heard, wait_for, wav


def test_formats(server, recognizer, clips):
    samples = np.concatenate(clips[:3])
    file, expected = wav(samples), recognizer.transcribe(heard(samples))
    plain = Transcription.model_validate(server.transcribe(file, language="ja").to_dict())
    assert plain.text == expected.text
    assert server.transcribe(file, response_format="text") == expected.text + "\n"
    for kind in ("srt", "vtt"):
        cues = server.transcribe(file, response_format=kind)
        assert "-->" in cues and cues == "".join(subtitles(expected.segments, kind))
    assert server.transcribe(file, response_format="verbose_json").words is None
    answer = server.transcribe(
        file, response_format="verbose_json", timestamp_granularities=["word", "segment"]
    )
    verbose = TranscriptionVerbose.model_validate(answer.to_dict())  # the client checks nothing
    assert verbose.duration == round(expected.duration, 3)
    assert [(s.text, s.end) for s in verbose.segments] == [
        (s.text, s.end) for s in expected.segments
    ]
    assert "".join(word.word for word in verbose.words) == expected.text.replace(" ", "")


def test_events_add_up_to_the_text(server, recognizer, speech):
    samples, options = speech[: 40 * 16_000], {"lookahead_ms": 480, "decoder": "ctc"}
    *deltas, done = server.transcribe(wav(samples), stream=True, extra_body=options)
    assert len(deltas) > 1 and {event.type for event in deltas} == {"transcript.text.delta"}
    assert done.type == "transcript.text.done"
    expected = recognizer.transcribe(heard(samples), **options).text
    assert "".join(event.delta for event in deltas) == done.text == expected


def test_a_file_whose_index_is_at_its_end(server, recognizer, speech, tmp_path):
    with av.open(tmp_path / "talk.m4a", "w") as container:
        track = container.add_stream("alac", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(speech[None, : 20 * 16_000], "flt", "mono")
        frame.rate = 16_000
        container.mux(track.encode(frame) + track.encode(None))
    expected = recognizer.transcribe(tmp_path / "talk.m4a").text
    assert server.transcribe(tmp_path / "talk.m4a").text == expected != ""


def test_models_and_no_docs_pages(server):
    [model] = server.openai.models.list()
    assert server.openai.models.retrieve(model.id) == model
    for path in ("/docs", "/redoc", "/openapi.json"):
        assert server.http.get(path).json()["error"]["code"] == "not_found"


@pytest.mark.parametrize(
    ("options", "param"),
    [
        ({"response_format": "diarized_json"}, "response_format"),
        ({"language": "en"}, "language"),
        ({"response_format": "srt", "stream": True}, "stream"),
        ({"timestamp_granularities": ["word"]}, "timestamp_granularities"),
        ({"extra_body": {"lookahead_ms": 7}}, "lookahead_ms"),
        ({}, "file"),
        ({"stream": True}, "file"),
    ],
)
def test_errors_have_openais_shape(server, options, param):
    with pytest.raises(openai.BadRequestError) as caught:
        server.transcribe(("a.wav", b"not audio"), **options)
    assert (caught.value.param, caught.value.type) == (param, "invalid_request_error")


def test_malformed_bodies(server):
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    for request in (
        {"json": {}},
        {"content": b"nonsense", "headers": form},
        {"files": {"other": b"1"}},
        {"files": {"file": b""}},
    ):
        assert server.http.post(UPLOADS, **request).status_code == 400


def test_size_is_checked_early_and_for_chunks(start):
    server = start(max_upload_mb=1)
    with server.begin_upload(10**6 + 1) as raw:
        assert raw.recv(12) == b"HTTP/1.1 413"
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    answer = server.http.post(
        UPLOADS,
        content=iter([head, *[bytes(10**5)] * 20]),
        headers={"Content-Type": "multipart/form-data; boundary=b"},
    )
    assert (answer.status_code, answer.json()["error"]["code"]) == (413, "too_large")


def test_decoding_stops_at_the_duration_limit(start, recognizer, speech):
    model = Watched(recognizer)
    server, file = start(model, max_audio_seconds=40), wav(speech[: 200 * 16_000])
    with pytest.raises(openai.APIStatusError, match="longer than 40 s"):
        server.transcribe(file)
    assert len(model.batch_sizes) < 10
    events = server.transcribe(file, stream=True)
    with pytest.raises(openai.APIError, match="longer than 40 s"):
        list(events)


@pytest.mark.parametrize("stream", [False, True])
def test_work_stops_when_the_client_leaves(start, recognizer, speech, stream):
    model = Watched(recognizer, step_seconds=0.1)
    server = start(model)
    form = server.http.build_request(
        "POST",
        UPLOADS,
        files={"file": wav(speech)},
        data={"stream": stream},
        headers={"Content-Type": "multipart/form-data; boundary=b"},
    ).read()
    with server.begin_upload(len(form)) as raw:
        raw.sendall(form)
        wait_for(lambda: model.batch_sizes)
    server.wait_for_slots()
    assert len(model.batch_sizes) < 15  # of 67


def test_a_slow_upload_loses_its_slot(start, clips, alone):
    server = start(max_uploads=1, upload_seconds=1)
    with server.begin_upload(1000) as raw:
        server.wait_for_slots(uploads=1)
        refused = server.http.post(UPLOADS, files={"file": wav(clips[0])})
        assert refused.status_code == 503 and refused.headers["Retry-After"]
        assert raw.recv(12) == b"HTTP/1.1 408"
        assert server.transcribe(wav(clips[0])).text == alone[0]
