"""A prepared folder and an experiment's settings never override each other silently."""

import re
import shlex

import pytest

from nemo_ext.corpora.cuts import read_clips
from nemo_ext.corpora.prepare import prepare
from nemo_ext.errors import InputError
from tests.support import recipe, write, write_tone

EXCLUDE = "+data.corpora.tedxjp20h.options.exclude"


@pytest.fixture
def source(tmp_path):
    for talk in ("kept_talk01", "-left_out01"):
        path = write_tone(tmp_path / "sources" / "tedxjp20h" / f"{talk}.wav")
        write(path.with_suffix(".srt"), "1\n00:00:00,000 --> 00:00:01,000\n雨")
    return path.parent


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "manifests" / "tedxjp20h"


@pytest.fixture
def talks(tmp_path):
    """Those that an experiment trains on."""

    def find(*overrides):
        corpora = recipe("r1", f"paths.data={tmp_path}", *overrides).datasets.corpora
        return {clip.utterance.talk for clip in read_clips(corpora.manifest("tedxjp20h", "train"))}

    return find


def advice(talks, *overrides):
    with pytest.raises(InputError, match="prepared with other settings") as refusal:
        talks(*overrides)
    return shlex.split(re.search("add (.*); or else", str(refusal.value))[1])


def test_options_given_by_hand_are_not_undone(source, folder, talks):
    prepare("tedxjp20h", source, folder, {"exclude": "-left_out01"})
    assert (overrides := advice(talks)) == [f'{EXCLUDE}=["-left_out01"]']
    write(source / "notes.txt", "so that it is prepared again")
    assert talks(*overrides) == {"kept_talk01"}
    assert advice(talks) == overrides


def test_a_source_given_by_hand_is_not_replaced(source, folder, talks, tmp_path):
    write_tone(tmp_path / "mine" / "mine.wav")
    (source / "kept_talk01.srt").rename(tmp_path / "mine" / "mine.srt")
    prepare("tedxjp20h", tmp_path / "mine", folder)
    assert talks(*advice(talks)) == {"mine"}


def test_an_experiment_may_change_its_own_options_while_it_has_the_source(source, talks):
    assert talks() == {"kept_talk01", "-left_out01"}
    assert talks(f"{EXCLUDE}=[kept_talk01]") == {"-left_out01"}
    source.rename(source.with_name("gone"))
    assert advice(talks) == [f'{EXCLUDE}=["kept_talk01"]']


def test_settings_are_not_ignored_without_a_source(source, folder, talks):
    prepare("tedxjp20h", source, folder, {"exclude": "-left_out01"})
    source.rename(source.with_name("gone"))
    assert talks() == {"kept_talk01"}
    for wrong in (f"{EXCLUDE}=[kept_talk01]", "+data.corpora.tedxjp20h.options.dev_share=0.5"):
        assert talks(wrong, *advice(talks, wrong)) == {"kept_talk01"}
    assert advice(talks, "+data.corpora.tedxjp20h.kind=jsut") == [
        'data.corpora.tedxjp20h.kind="tedxjp20h"'
    ]
    with pytest.raises(InputError, match="has no option 'nonsense'"):
        talks("+data.corpora.tedxjp20h.options.nonsense=1")
