import pytest

from nemo_ext.errors import InputError
from tests.support import read_json_lines, recipe, write, write_tone

ROWS = [
    {
        "path": "t.wav",
        "text": "3時です。",
        "split": "test",
        "speaker": "s",
        "talk": "t",
        "hertz": 999,
    },
    {"path": "copy.wav", "text": "写し", "hertz": 999},
    {"path": "talk.wav", "text": "講演", "talk": "t"},
    {"path": "speaker.wav", "text": "話者", "speaker": "s"},
    {"path": "sentence.wav", "text": "三時です"},
    {"path": "clean.wav", "text": "無関係", "speaker": "other", "talk": "other"},
]


def kept(shards):
    return [clip.id for clip in shards]


def test_shared_clips_talks_and_speakers_go_and_sentences_are_counted(own):
    datasets = own(ROWS).datasets
    assert kept(datasets.training()["own"]) == ["sentence", "clean"]
    selection = datasets.training_selections["own"]
    assert selection.report["leakage"] == {
        "own": {"clip": 1, "talk": 2, "speaker": 1, "sentence": 1}
    }
    assert {
        r["id"]: r["reason"] for r in read_json_lines(selection.folder / "rejected.jsonl.gz")
    } == {
        "copy": "clip is in a test set",
        "talk": "talk is in a test set",
        "speaker": "speaker is in a test set",
    }


def test_what_is_excluded_is_a_setting(own):
    datasets = own(ROWS, "curation.exclude_shared=[clip,sentence]").datasets
    assert kept(datasets.training()["own"]) == ["talk", "speaker", "clean"]


def test_validation_is_audited_too(own):
    datasets = own(
        [*ROWS, {"path": "v.wav", "text": "漏れ", "split": "dev", "speaker": "s"}]
    ).datasets
    assert "v" not in kept(datasets.validation()["own"])


def test_losing_every_clip_names_the_cause(own):
    with pytest.raises(InputError, match=r"no clip left.*speaker is in a test set.*exclude_shared"):
        own([ROWS[0], ROWS[3]]).curate()


def test_a_later_common_voice_release_does_not_train_on_an_earlier_ones_test_split(tmp_path):
    def release(name, hertz, **splits):
        for split, rows in splits.items():
            lines = [f"{speaker}\t{clip}.mp3\t{text}" for clip, speaker, text in rows]
            write(
                tmp_path / name / f"{split}.tsv", "\n".join(["client_id\tpath\tsentence", *lines])
            )
            for clip, *_ in rows:  # each release has its own encoding of a clip
                write_tone(tmp_path / name / "clips" / f"{clip}.mp3", hertz=hertz + ord(clip))
        return f"data.corpora.{name}.source={tmp_path / name}"

    datasets = recipe(
        "r0",
        release("commonvoice16", 200, test=[("a", "x", "一")]),
        release(
            "commonvoice",
            300,
            train=[("a", "renamed", "一"), ("b", "x", "二"), ("c", "y", "三")],
            dev=[("d", "z", "四")],
        ),
        *(f"~data.test.{name}" for name in ("jsut", "tedxjp10k", "fleurs", "spreds")),
        "~data.validation.fleurs",
        f"paths.data={tmp_path / 'data'}",
    ).datasets
    assert kept(datasets.training()["commonvoice"]) == ["c"]
