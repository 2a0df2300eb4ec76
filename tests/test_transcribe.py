import json
import os
import pickle
import shutil
import tarfile

import numpy as np
import pytest
import soundfile
import soxr

from nemo_ext.scoring.cer import character_errors
from tests.support import kikitori, write


@pytest.fixture
def clips(fitted):
    return [clip.utterance for clip in fitted.datasets.test()["fitted"]]


@pytest.fixture
def transcribe(fitted):
    return lambda *args, model=fitted.run.model: kikitori("transcribe", *args, "--model", model)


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
    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"audio": str(path), "text": clip.text} for path, clip in zip(good, clips, strict=False)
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
    assert result.stderr.startswith(f"error: {model}: {cause}")


def test_a_model_file_cannot_run_code(transcribe, clips, fitted, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with tarfile.open(fitted.run.model) as archive:
        archive.extractall(tmp_path / "parts", filter="data")
    (tmp_path / "parts" / "model_weights.ckpt").write_bytes(pickle.dumps(Payload(), 2))
    with tarfile.open(tmp_path / "bad.nemo", "w") as archive:
        archive.add(tmp_path / "parts", ".")
    assert transcribe(clips[0].audio.path, model=tmp_path / "bad.nemo").exit_code == 1
    assert not (tmp_path / "ran").exists()
