"""The shipped model, on real voices that it was not trained on."""

import json
import shutil

import numpy as np
import pytest

from nemo_ext.accent.listener import Listener
from nemo_ext.assess.assessor import SHIPPED, Assessor
from nemo_ext.assess.expected import expect
from nemo_ext.audio import load_audio
from nemo_ext.corpora.cuts import read_clips
from nemo_ext.curation.leakage import HeldOut
from nemo_ext.errors import InputError
from nemo_ext.text.morae import nuclei
from tests.support import kikitori, prepared, tone, write, write_tone


@pytest.fixture(scope="module")
def assessor():
    try:
        return Assessor.load()
    except InputError as error:
        if "the hub" not in str(error):
            raise
        pytest.skip("needs openai/whisper-small from the hub")


@pytest.fixture(scope="module")
def taberu(shared_data):
    return shared_data / "words-kanjialive" / "audio" / "1.opus"


def test_the_shipped_model_is_small_and_holds_no_pickle():
    assert {path.name for path in SHIPPED.iterdir()} == {"README.md", "heads.json", "heads.onnx"}
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 15e6


def test_heads_that_contradict_their_description_are_named(assessor, tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "heads")
    description = json.loads((folder / "heads.json").read_bytes())
    description["accent"]["trunk"]["n_layers"] -= 1
    write(folder / "heads.json", json.dumps(description))
    with pytest.raises(InputError, match=r"heads\.onnx does not run"):
        Listener(folder).hear(np.zeros(8000, np.float32))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_layers": 10**9}, "n_layers must be from 1 to 32"),
        ({"kernel": "7"}, "kernel must be from 2 to 63"),
    ],
)
def test_heads_of_an_absurd_size_are_refused_before_anything_loads(tmp_path, change, message):
    description = json.loads((SHIPPED / "heads.json").read_bytes())
    description["accent"]["trunk"] |= change
    write(tmp_path / "heads.json", json.dumps(description))
    with pytest.raises(InputError, match=message):
        Assessor.load(tmp_path)


def test_the_command_hears_a_word_and_names_a_wrong_accent(assessor, taberu):
    found = json.loads(
        kikitori("assess", taberu, "--reading", "タ'ベル", "--format", "json").stdout
    )
    assert found["heard"] == ["タ", "ベ'", "ル"]
    assert [fault["kind"] for fault in found["faults"]] == ["accent"]


def test_silence_around_a_quiet_word_moves_only_its_times(assessor, taberu):
    samples = load_audio(taberu)
    plain = assessor.assess(samples, expect("食べる", None))
    late = assessor.assess(np.pad(samples, 48_000) * np.float32(0.02), expect("食べる", None))
    assert (plain.verdict, late.verdict) == ("correct", "correct")
    assert late.morae[1].start == pytest.approx(plain.morae[1].start + 3, abs=0.06)
    assert assessor.assess(samples, expect("今日は天気がいい", None)).verdict == "different"


def test_what_is_not_speech_is_named(assessor):
    hiss = np.random.default_rng(0).standard_normal(32_000).astype(np.float32)
    sounds = {
        "silence": [hiss * 0, hiss * 1e-4, hiss[:5] * 0],
        "noise": [hiss * 0.1, tone(2)[:, 0]],
    }
    for verdict, clips in sounds.items():
        for clip in clips:
            result = assessor.assess(clip, expect("箸", None))
            assert (result.verdict, result.faults, result.heard) == (verdict, (), [])


def test_a_long_clip_is_refused(assessor, tmp_path):
    with pytest.raises(InputError, match=r"long\.wav: longer than the 60 s"):
        assessor.assess(write_tone(tmp_path / "long.wav", 62))


def test_an_altered_copy_has_the_accent_of_its_label(assessor, shared_data, tmp_path):
    audio = shared_data / "words-tofugu" / "audio"
    rows = (shared_data / "words-tofugu" / "clips.tsv").read_text("utf-8").splitlines()
    source = write(
        tmp_path / "a.tsv", "\n".join([rows[0], *rows[3000:3006]]).replace("audio/", f"{audio}/")
    )
    prepared("list", source, tmp_path / "words", morae="open_jtalk")
    options = {"clips": tmp_path / "words" / "train.jsonl.gz", "aligner": SHIPPED, "repitched": 3}
    made = prepared("altered", tmp_path / "audio", tmp_path / "out", **options).utterances("train")
    standard = {
        c.utterance.text: c.utterance.custom.get("morae") for c in read_clips(options["clips"])
    }
    changed = [clip for clip in made if clip.custom["morae"] != standard[clip.text]]
    heard = [
        nuclei(assessor.assess(c.audio.path).heard) == nuclei(c.custom["morae"]) for c in changed
    ]
    assert len(changed) >= 4
    held_out = HeldOut()
    held_out.add("test", "list", read_clips(options["clips"]))
    copies = read_clips(tmp_path / "out" / "train.jsonl.gz")
    assert all(("clip", "test") in held_out.shared_with(copy, "altered") for copy in copies)
    assert np.mean(heard) >= 0.7
