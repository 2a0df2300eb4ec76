"""Real speech with other accents and with a learner's slips, labelled as it now sounds.

From correct speech alone, a model learns to report the dictionary's accent for words it knows.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched, chain, islice, pairwise
from pathlib import Path

import numpy as np
import soundfile

from nemo_ext.accent.alignment import MoraScores, Placed
from nemo_ext.accent.degrade import degrade
from nemo_ext.accent.listener import GRAPH, Listener
from nemo_ext.accent.misspeak import Speech, misspeak
from nemo_ext.accent.repitch import Phrase, Vocoded, repitched
from nemo_ext.accent.voicing import HOP, Voicing, track_voicing
from nemo_ext.audio import SAMPLE_RATE, AudioFile, Samples
from nemo_ext.console import track
from nemo_ext.corpora import MAKING_VERSION
from nemo_ext.corpora.cuts import Clip, load_checked_clips, read_clips
from nemo_ext.corpora.prepare import read_report
from nemo_ext.corpora.utterance import Rejection, Utterance
from nemo_ext.errors import InputError
from nemo_ext.files import atomic_path, fingerprint, read_document, sha256, write_document
from nemo_ext.parallel import ordered_map
from nemo_ext.text.morae import (
    NUCLEUS,
    SYLLABLE_ENDS,
    accent_types,
    mark_nucleus,
    nuclei,
)

_RECORD_VERSION = 1
_CLIPS_PER_JOB = 25
_MAX_REGRET_PER_MORA = 2.5  # nats; beyond it, the labels are probably not what was said
_MAX_WORD_MORAE, _PHRASE_MORAE = 7, (3, 4, 4, 5, 5, 6, 7)
_PAUSE_SECONDS, _LAST_MORA_SECONDS = 0.4, 0.2
_MORAE_PER_SLIP = 9
_CLEAN_SHARE, _OWN_PITCH_SHARE = 0.25, 0.25
_FALL_SEMITONES, _MAX_SAG_SEMITONES = 3.0, 5.5


@dataclass(frozen=True)
class _Settings:
    folder: Path
    corpus: str  # of the originals
    aligner: Path
    n_repitched: int
    n_natural: int
    max_hertz: float


def read(
    source: Path,
    clips: Path | None = None,
    aligner: Path | None = None,
    repitched: int = 1,
    natural: int = 1,
    max_hertz: float | None = None,
    limit: int | None = None,
    seed: int = 0,
) -> Iterator[Utterance | Rejection]:
    """Write altered copies of the manifest `clips` into the folder `source`, reusing what is there.

    `aligner` is a model on Whisper's encoder, or its export. Each clip gives so many `repitched`
    copies, and so many `natural` ones, which are only degraded. `max_hertz` keeps to low voices.
    """
    if not (clips and aligner):
        raise InputError("altered: give the options clips (a manifest) and aligner (a model)")
    weights = sha256(aligner / GRAPH if aligner.is_dir() else aligner)
    folder = source / fingerprint(
        MAKING_VERSION, sha256(clips), weights, repitched, natural, seed, max_hertz
    )
    corpus = (read_report(clips.parent) or {}).get("corpus", "list")
    heads = aligner if aligner.is_dir() else folder / "aligner"
    settings = _Settings(folder, corpus, heads, repitched, natural, max_hertz or math.inf)
    if not settings.aligner.exists():
        from nemo_ext.exporting import export_model

        export_model(aligner, settings.aligner, "int8", with_gpu_weights=False)
    labelled = (clip for clip in read_clips(clips) if "morae" in clip.utterance.custom)
    jobs = list(batched(islice(labelled, limit), _CLIPS_PER_JOB))
    done = ordered_map(partial(_alter_all, settings=settings), jobs)
    yield from chain.from_iterable(track(done, "Altering", len(jobs)))


def _alter_all(clips: list[Clip], settings: _Settings) -> list[Utterance | Rejection]:
    name = fingerprint([clip.utterance.id for clip in clips])
    record = settings.folder / name / "morae.json"
    if not record.exists():
        made: dict[str, list[list[str]]] = {}
        for number, (clip, samples) in enumerate(load_checked_clips(clips)):
            id_, morae = clip.utterance.id, clip.utterance.custom["morae"]
            rng, made[id_] = random.Random(f"{settings.folder.name} {id_}"), []
            for copy, (audio, said) in enumerate(_copies(samples, morae, settings, rng)):
                with atomic_path(record.with_name(f"{number}-{copy}.flac")) as path:
                    peak = max(np.abs(audio).max(), 1e-6)
                    soundfile.write(path, audio * 0.7 / peak, SAMPLE_RATE, format="FLAC")
                made[id_].append(said)
        write_document(record, _RECORD_VERSION, {"morae": made})
    made, rows = read_document(record, _RECORD_VERSION)["morae"], list[Utterance | Rejection]()
    for number, clip in enumerate(clips):
        original = clip.utterance
        # So that the leakage audit judges a copy as it would its original.
        made_from = {
            "corpus": settings.corpus,
            "id": original.id,
            "checksum": clip.checksum,
            "span": (original.start, clip.seconds, original.channel),
            "morae": original.custom["morae"],
        }
        for copy, said in enumerate(made[original.id]):
            audio_file = AudioFile(record.with_name(f"{number}-{copy}.flac"))
            custom = {**original.custom, "morae": said, "made_from": made_from}
            whole = replace(original, start=0.0, end=None, channel=None, custom=custom)
            rows.append(replace(whole, id=f"{original.id}-{copy}", audio=audio_file))
        if not made[original.id]:
            rows.append(Rejection(original.id, original.split, "another voice, or other morae"))
    return rows


@cache
def _listener(folder: Path) -> Listener:
    return Listener(folder, threads=1)


def _copies(
    samples: Samples, labels: list[str], settings: _Settings, rng: random.Random
) -> Iterator[tuple[Samples, list[str]]]:
    morae, pitch = [mora.removesuffix(NUCLEUS) for mora in labels], track_voicing(samples)
    if not pitch.hertz.any() or np.median(pitch.hertz[pitch.hertz > 0]) > settings.max_hertz:
        return
    pa = _listener(settings.aligner).hear(samples, pitch).pa
    alignment = pa and MoraScores(pa).align(morae)
    if not alignment or alignment.regret.sum() > _MAX_REGRET_PER_MORA * len(morae):
        return
    noise, onsets = np.random.default_rng(rng.getrandbits(64)), _onsets(alignment.morae, pitch)
    # A sentence's accents cannot be checked so simply, and are taken on trust.
    is_as_labelled = len(morae) > _MAX_WORD_MORAE or _falls_as_labelled(labels, onsets, pitch)
    speech = Speech(Vocoded.analyse(samples, pitch), morae, onsets)
    for _ in range(settings.n_natural * is_as_labelled):
        # At times through WORLD unchanged, so that its sound says nothing of the accent.
        is_vocoded = rng.random() < _OWN_PITCH_SHARE
        audio = speech.vocoded.synthesise(speech.vocoded.hertz) if is_vocoded else samples
        yield degrade(audio, noise), labels
    for _ in range(settings.n_repitched):
        audio, said = _misspoken(speech, rng)
        yield audio if rng.random() < _CLEAN_SHARE else degrade(audio, noise), said


def _misspoken(speech: Speech, rng: random.Random) -> tuple[Samples, list[str]]:
    for _ in range(int(len(speech.morae) / _MORAE_PER_SLIP + rng.random())):
        speech = misspeak(speech, rng)
    phrases, said = [], []
    for first, end in pairwise(_phrase_bounds(speech, rng)):
        morae = speech.morae[first:end]
        accent = rng.choice([0, *accent_types(morae)] if len(morae) > 3 else accent_types(morae))
        phrases.append(Phrase.from_vowels(speech.onsets[first : end + 1], accent))
        said += mark_nucleus(morae, accent)
    return repitched(speech.vocoded, phrases, rng), said


def _phrase_bounds(speech: Speech, rng: random.Random) -> list[int]:
    """At pauses, and otherwise at random: the model should not need words to find a fall."""
    n_morae, bounds, size = len(speech.morae), [0], rng.choice(_PHRASE_MORAE)
    for n in range(1, n_morae - 1) if n_morae > _MAX_WORD_MORAE else ():
        is_due = n - bounds[-1] >= size and speech.morae[n] not in SYLLABLE_ENDS
        if is_due or speech.onsets[n] - speech.onsets[n - 1] > _PAUSE_SECONDS:
            bounds, size = [*bounds, n], rng.choice(_PHRASE_MORAE)
    return [*bounds, n_morae]


def _onsets(placed: list[Placed], pitch: Voicing) -> list[float]:
    """And the end of the last mora, where the voice stops."""
    onsets = [mora.seconds for mora in placed]
    loud = np.flatnonzero(pitch.decibels > -25) * HOP / SAMPLE_RATE
    end = np.clip(loud[-1], onsets[-1] + 0.06, onsets[-1] + _LAST_MORA_SECONDS)
    return [*onsets, float(end)]


def _falls_as_labelled(labels: list[str], onsets: list[float], pitch: Voicing) -> bool:
    """Whether a word's pitch allows its dictionary accent. Its speaker may have another."""
    levels = []
    for start, end in pairwise(round(seconds * SAMPLE_RATE / HOP) for seconds in onsets):
        voiced = [hertz for hertz in pitch.hertz[start:end] if hertz]
        levels.append(12 * np.log2(np.median(voiced)) if len(voiced) > 2 else None)
    [accent, *_] = nuclei(labels) or [len(labels)]
    before, after = ([x for x in part if x] for part in (levels[:accent], levels[accent:]))
    if not before:
        return True
    if after and min(after) > before[-1] - _FALL_SEMITONES:
        return False
    is_level = np.diff(before).min(initial=0) > -_FALL_SEMITONES
    return bool(is_level and before[-1] > max(before) - _MAX_SAG_SEMITONES)
