import json
import os
import shutil

import av
import numpy as np
import pytest
import soundfile
import soxr

from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.scoring.cer import character_errors
from tests.support import kikitori, write


@pytest.fixture
def clips(fitted):
    return [clip.utterance for clip in fitted.datasets.test()["fitted"]]


@pytest.fixture
def transcribe(fitted):
    Recognizer.load(fitted.run.model, "cpu")  # so that no test sees the notice of the export
    return lambda *args, model=fitted.run.model: kikitori(
        "transcribe", "--device", "cpu", *args, "--model", model
    )


@pytest.mark.parametrize(
    "options", [[], ["--stream"], ["--decoder", "ctc"], ["--stream", "--decoder", "CTC"]]
)
def test_one_file_gives_its_text_alone(transcribe, clips, options):
    result = transcribe(clips[0].audio.path, *options)
    assert (result.exit_code, result.stdout) == (0, clips[0].text + "\n")


@pytest.mark.parametrize("options", [[], ["--stream"]])
def test_bad_files_are_named_and_lose_no_other_result(transcribe, clips, tmp_path, options):
    good = [
        shutil.copy(clip.audio.path, tmp_path / f"音声 {n}.flac")
        for n, clip in enumerate(clips[:2])
    ]
    bad = {
        tmp_path / "missing.wav": "No such file",
        write(tmp_path / "empty.wav", ""): "the file is empty",
        write(tmp_path / "noise.mp3", "not audio" * 99): "corrupt",
        tmp_path: "Is a directory",
    }
    result = transcribe(good[0], *bad, good[1], "--format", "json", *options)
    assert result.exit_code == 1
    records = map(json.loads, result.stdout.splitlines())
    assert [(record["audio"], record["text"]) for record in records] == [
        (str(path), clip.text) for path, clip in zip(good, clips, strict=False)
    ]
    for line, (path, cause) in zip(result.stderr.splitlines(), bad.items(), strict=True):
        assert line.startswith(f"error: {path}: {cause}")
    as_text = transcribe(good[0], *bad, good[1], *options).stdout
    assert as_text == f"{good[0]}\t{clips[0].text}\n{good[1]}\t{clips[1].text}\n"


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 44_100, 2), ("a.flac", 48_000, 6), ("a.mp3", 48_000, 1)],
)
def test_other_rates_channels_and_formats_give_the_same_text(
    transcribe, fitted_clips, tmp_path, name, rate, channels
):
    text, samples = fitted_clips[0]
    soundfile.write(
        tmp_path / name, np.tile(soxr.resample(samples, 16_000, rate)[:, None], channels), rate
    )
    assert character_errors(text, transcribe(tmp_path / name).stdout).errors <= 1


def test_telephone_audio_is_heard_at_its_own_speed(transcribe, fitted_clips, tmp_path):
    """The model has never heard speech without its upper half, so only some words can be right."""
    text, samples = fitted_clips[0]
    soundfile.write(tmp_path / "a.wav", soxr.resample(samples, 16_000, 8_000), 8_000)
    heard = json.loads(transcribe(tmp_path / "a.wav", "--format", "json").stdout)
    assert heard["duration"] == pytest.approx(len(samples) / 16_000, abs=0.001)
    assert character_errors(text, heard["text"]).rate < 0.75


@pytest.mark.parametrize(
    ("name", "codec", "has_video"),
    [("a.m4a", "aac", False), ("a.mp4", "aac", True), ("a.mkv", "flac", True)],
)
def test_m4a_and_video_give_the_same_text(
    transcribe, fitted_clips, tmp_path, name, codec, has_video
):
    text, samples = fitted_clips[0]
    stereo = np.tile(soxr.resample(samples, 16_000, 48_000), (2, 1))
    with av.open(tmp_path / name, "w") as file:
        video = file.add_stream("mpeg4", 5, width=32, height=32) if has_video else None
        audio = file.add_stream(codec, 48_000, bit_rate=256_000)
        if video:
            picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            file.mux(video.encode(picture) + video.encode(None))
        frame = av.AudioFrame.from_ndarray(stereo, "fltp", "stereo")
        frame.rate, frame.pts = 48_000, 0
        file.mux(audio.encode(frame) + audio.encode(None))
    assert character_errors(text, transcribe(tmp_path / name).stdout).errors <= 1


def test_the_words_before_damage_are_written(transcribe, fitted_clips, tmp_path):
    text, samples = fitted_clips[0]
    noise = np.random.default_rng(0).normal(0, 1e-4, 64_000)
    soundfile.write(path := tmp_path / "a.flac", np.concatenate([samples, noise]), 16_000)
    path.write_bytes(path.read_bytes()[:-5000])
    result = transcribe(path)
    assert result.exit_code == 1
    assert result.stdout.startswith(text) and result.stdout.endswith("\n")
    assert result.stderr.startswith(f"error: {path}: corrupt")


def test_a_file_name_need_not_be_utf_8(transcribe, clips, tmp_path):
    path = shutil.copy(clips[0].audio.path, tmp_path / os.fsdecode("音.flac".encode("shift_jis")))
    assert json.loads(transcribe(path, "--format", "json").stdout)["audio"] == str(path)


def test_events_grow_into_the_segments_of_the_json(transcribe, clips):
    path = clips[0].audio.path
    lines = transcribe(path, "--format", "events", "--stream").stdout.splitlines()
    events, whole = list(map(json.loads, lines)), transcribe(path, "--format", "json").stdout
    assert list(events[0]) == ["audio", "final", "text", "start", "end", "confidence", "tokens"]
    assert not events[0]["final"]
    assert [(e["text"], e["start"], e["end"]) for e in events if e["final"]] == [
        (s["text"], s["start"], s["end"]) for s in json.loads(whole)["segments"]
    ]


@pytest.mark.parametrize(
    ("output", "suffix"),
    [("text", "txt"), ("json", "json"), ("events", "jsonl"), ("srt", "srt"), ("vtt", "vtt")],
)
def test_an_output_folder_gets_a_file_for_each_good_input(
    transcribe, clips, tmp_path, output, suffix
):
    paths, out = [clip.audio.path for clip in clips[:2]], tmp_path / "new" / "out"
    result = transcribe(tmp_path / "missing.wav", *paths, "--format", output, "--output-dir", out)
    assert (result.exit_code, result.stdout) == (1, "")
    assert {file.name: file.read_text("utf-8") for file in out.iterdir()} == {
        f"{path.stem}.{suffix}": transcribe(path, "--format", output).stdout for path in paths
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give audio files"),
        ("a.wav --microphone", "give audio files"),
        ("a.wav --input-device 1", "add --microphone"),
        ("a.wav --raw-rate 16000", "describes standard input"),
        ("- --raw-rate 16", "from 8000 to 192000 Hz"),
        ("- -", "only once"),
        ("a.wav b.wav --format srt", "need --output-dir"),
        ("--microphone --output-dir out", "is for files"),
        ("a.wav a.mp3 --output-dir out", "2 of the files"),
        ("edited.wav --output-dir .", "edited.txt exists"),
        ("a.wav --output-dir edited.txt", "is a file"),
    ],
)
def test_wrong_options_are_refused_before_the_model_is_read(
    tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "edited.txt", "mine")
    result = kikitori("transcribe", *arguments.split(), "--model", "missing.nemo")
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert cause in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_missing_look_ahead_lists_those_there_are(transcribe, clips):
    result = transcribe(clips[0].audio.path, "--lookahead-ms", 160)
    assert result.exit_code == 1
    assert (
        result.stderr == "error: the model has no look-ahead of 160 ms; it has 1040, 480, 80, 0\n"
    )


@pytest.mark.parametrize(
    ("size", "cause"),
    [(None, "No such file"), (0, "the file is empty"), (99, "corrupt"), (99_999, "corrupt")],
)
def test_a_bad_model_is_named(transcribe, clips, fitted, tmp_path, size, cause):
    model = tmp_path / "model.nemo"
    if size is not None:
        model.write_bytes(fitted.run.model.read_bytes()[:size])
    result = transcribe(clips[0].audio.path, model=model)
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith(f"error: {model}: {cause}")
