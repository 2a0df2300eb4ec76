"""How well `kikitori assess` hears and judges single words by native speakers.

python -m tools.check_assess_words MANIFEST [--model FOLDER]

The manifest's clips need a `reading` and dictionary `accents`. "Unsure" counts as a miss.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from nemo_ext.accent.pitch import pyworld
from nemo_ext.accent.repitch import Phrase as TimedPhrase
from nemo_ext.accent.repitch import Vocoded, repitched
from nemo_ext.assess.assessor import Assessor, Listened
from nemo_ext.assess.expectation import Expectation, Phrase
from nemo_ext.assess.expected import expect
from nemo_ext.assess.heard import bearer_of
from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.corpora.cuts import load_checked_clips, read_clips
from nemo_ext.text.morae import (
    PLAIN_VOWELS,
    SYLLABLE_ENDS,
    accent_types,
    can_follow_geminate,
    lengthen_vowels,
    nuclei,
    split_morae,
    vowel_of,
)

_PLAIN = split_morae(
    "カキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモラリルレロガギゴザジダデドバビブボ"
)

Tally = dict[str, list[bool]]


@dataclass(frozen=True)
class Word:
    id: str
    text: str
    morae: list[str]
    accents: list[int]  # as they can be heard
    samples: Samples


def read_words(manifest: Path, limit: int | None) -> Iterator[Word]:
    clips = (clip for clip in read_clips(manifest) if clip.utterance.custom.get("accents"))
    for clip, samples in load_checked_clips(islice(clips, limit)):
        custom = clip.utterance.custom
        morae = lengthen_vowels(split_morae("".join(filter(str.isalpha, custom["reading"]))))
        accents = [
            bearer_of(morae, n - 1) + 1 if 0 < n < len(morae) else 0 for n in custom["accents"]
        ]
        yield Word(clip.utterance.id, clip.utterance.text, morae, accents, samples)


def is_heard_as(listened: Listened, accents: list[int]) -> bool:
    found = nuclei(listened.blank.heard)
    return bool(listened.heard) and any(found == [n] * bool(n) for n in accents)


def expecting(morae: list[str], accents: list[int]) -> Expectation:
    return ((Phrase(tuple(morae), tuple((n,) * bool(n) for n in accents)),),)


def judge_word(word: Word, listened: Listened, tally: Tally, rng: random.Random) -> None:
    tally["No text: accent agrees with the dictionary"].append(is_heard_as(listened, word.accents))
    given = {
        "its reading and accents": expecting(word.morae, word.accents),
        "its text alone": expect(word.text, None),
    }
    for name, expectation in given.items():
        verdict = listened.against(expectation).verdict
        tally[f"Given {name}: false fault"].append(verdict not in ("correct", "unsure"))
        tally[f"Given {name}: unsure"].append(verdict == "unsure")
    if wrong := [n for n in accent_types(word.morae) if n not in word.accents]:
        faults = listened.against(expecting(word.morae, [rng.choice(wrong)])).faults
        tally["Caught: wrong accent"].append(any(fault.kind == "accent" for fault in faults))
    for name, (kinds, options) in other_readings(word.morae, rng).items():
        if options:
            faults = listened.against(expecting(rng.choice(options), [])).faults
            tally[f"Caught: {name}"].append(any(fault.kind in kinds for fault in faults))


def other_readings(
    morae: list[str], rng: random.Random
) -> dict[str, tuple[set[str], list[list[str]]]]:
    """By the slip that each would mean: the kinds of fault that name it, and the readings."""
    lengths, geminates, nasals, changed, dropped, added = ([] for _ in range(6))
    for n, mora in enumerate(morae):
        head, tail = morae[: n + 1], morae[n + 1 :]
        following, vowel = "".join(tail[:1]), vowel_of(mora)
        is_short = vowel and mora not in PLAIN_VOWELS and following not in SYLLABLE_ENDS
        if vowel and following == vowel:
            lengths.append(head + tail[1:])
        elif is_short:
            lengths.append([*head, vowel, *tail])
            nasals.append([*head, "ン", *tail])
            added.append([*head, rng.choice(_PLAIN), *tail])
        if is_short and can_follow_geminate(following):
            geminates.append([*head, "ッ", *tail])
        if mora in "ッン":
            (geminates if mora == "ッ" else nasals).append(morae[:n] + tail)
        if is_short:
            changed.append([*morae[:n], rng.choice([m for m in _PLAIN if m != mora]), *tail])
            dropped += [morae[:n] + tail] * (len(morae) > 2)
    return {
        "wrong vowel length": ({"long_vowel"}, lengths),
        "wrong geminate": ({"geminate"}, geminates),
        "wrong ン": ({"moraic_n"}, nasals),
        "changed mora": ({"changed"}, changed),
        "missing mora": ({"missing"}, added),
        "extra mora": ({"extra"}, dropped),
    }


def repitch_word(
    word: Word, listened: Listened, assessor: Assessor, tally: Tally, rng: random.Random
) -> None:
    again = assessor.listen(through_world(word.samples))
    expectation = expecting(word.morae, word.accents)
    tally["Through WORLD unchanged: the same accent"].append(
        nuclei(again.blank.heard) == nuclei(listened.blank.heard)
    )
    tally["Through WORLD unchanged: the same verdict"].append(
        again.against(expectation).verdict == listened.against(expectation).verdict
    )
    alignment = listened.scores and listened.scores.align(word.morae)
    types = accent_types(word.morae)
    if not alignment or len(set(word.accents)) > 1 or len(types) < 2:
        return
    onsets = [listened.offset + mora.seconds for mora in alignment.morae]
    onsets.append(onsets[-1] + 0.15)
    targets = {"accented to flat": 0} if word.accents[0] else {"flat to head-high": 1}
    if middle := [n for n in types[2:] if n not in word.accents]:
        targets["to another mora"] = rng.choice(middle)
    vocoded = Vocoded.analyse(word.samples)
    for direction, accent in targets.items():
        versions = {
            "WORLD": repitched(vocoded, [TimedPhrase.from_vowels(onsets, accent)], rng),
            "Praat": by_praat(word.samples, onsets, accent),
        }
        for method, samples in versions.items():
            is_followed = is_heard_as(assessor.listen(samples), [accent])
            tally[f"Re-pitched by {method}, {direction}"].append(is_followed)


def through_world(samples: Samples) -> Samples:
    """With WORLD's own tracker, which training does not use."""
    parts = pyworld.wav2world(samples.astype(np.float64), SAMPLE_RATE)
    return pyworld.synthesize(*parts, SAMPLE_RATE).astype(np.float32)


def by_praat(samples: Samples, onsets: list[float], accent: int) -> Samples:
    """Unlike training: overlap-add on the waveform, and straight lines between textbook tones."""
    sound = parselmouth.Sound(samples.astype(np.float64), SAMPLE_RATE)
    middle = call(sound.to_pitch(), "Get quantile", 0, 0, 0.5, "Hertz")
    if np.isnan(middle):
        return samples
    tier = call("Create PitchTier", "tones", 0, sound.duration)
    for n, onset in enumerate(onsets[:-1], 1):
        if accent and n > accent:
            semitones = -4.0 - min(n - accent - 1, 2)
        else:
            semitones = -2.0 if n == 1 != accent else 3.0 if accent else 1.0
        call(
            tier,
            "Add point",
            onset + 0.35 * min(onsets[n] - onset, 0.2),
            middle * 2 ** (semitones / 12),
        )
    manipulation = call(sound, "To Manipulation", 0.01, 60, 600)
    call([tier, manipulation], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0].astype(np.float32)


def print_tally(tally: Tally) -> None:
    for name, results in sorted(tally.items()):
        print(f"{np.mean(results):6.1%} of {len(results):4}  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()
    assessor, tally = Assessor.load(args.model), defaultdict[str, list[bool]](list)
    words = list(read_words(args.manifest, args.limit))
    for word, other in zip(words, words[len(words) // 2 :] + words, strict=False):
        listened = assessor.listen(word.samples)
        verdict = listened.against(expecting(other.morae, [])).verdict
        tally["Given another word: called different"].append(verdict == "different")
        judge_word(word, listened, tally, random.Random(word.id))
        repitch_word(word, listened, assessor, tally, random.Random(word.id))
    print_tally(tally)


if __name__ == "__main__":
    main()
