"""What a training clip can share with a test set: its audio, talk, speaker, sentence or reading."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from nemo_ext.corpora import OWN_DATA
from nemo_ext.corpora.cuts import Clip
from nemo_ext.settings import Overlap
from nemo_ext.text.morae import lengthen_vowels, split_morae
from nemo_ext.text.normalize import normalize_for_scoring

_NOT_KANA = re.compile("[^ァ-ヴー]")


class HeldOut:
    """An index of the test sets, which are small. Training sets stream past it."""

    def __init__(self) -> None:
        self._sets: dict[tuple[Overlap, Hashable], set[str]] = defaultdict(set)

    def add(self, test_set: str, kind: str, clips: Iterable[Clip]) -> None:
        for clip in clips:
            for key in _keys(clip, kind):
                self._sets[key].add(test_set)

    def shared_with(self, clip: Clip, kind: str) -> list[tuple[Overlap, str]]:
        """(what is shared, with which test set), the gravest first."""
        shared = (
            (key[0], name) for key in _keys(clip, kind) for name in sorted(self._sets.get(key, ()))
        )
        return list(dict.fromkeys(shared))


def _keys(clip: Clip, kind: str) -> Iterator[tuple[Overlap, Hashable]]:
    utterance, family = clip.utterance, "own" if kind in OWN_DATA else kind
    if source := utterance.custom.get("made_from"):
        start, seconds, channel = source["span"]
        custom = {"morae": source["morae"]}
        original = replace(utterance, id=source["id"], start=start, channel=channel, custom=custom)
        yield from _keys(Clip(original, seconds, source["checksum"]), source["corpus"])
    recording = clip.checksum or utterance.audio
    yield "clip", (recording, round(utterance.start, 2), round(clip.seconds, 2), utterance.channel)
    # A new release may encode the same clip anew, but two of a user's lists may both count from 1.
    if family != "own":
        yield "clip", (family, utterance.id)
    yield "talk", recording
    if utterance.talk:  # video ids mean the same in every corpus
        yield "talk", utterance.talk
    if utterance.speaker:
        yield "speaker", (family, utterance.speaker)
    yield "sentence", normalize_for_scoring(utterance.text, fold_case=True)
    for kana in utterance.custom.get("reading"), "".join(utterance.custom.get("morae", ())):
        if kana:
            with suppress(ValueError):
                yield "reading", tuple(lengthen_vowels(split_morae(_NOT_KANA.sub("", kana))))
