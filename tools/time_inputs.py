"""Inputs of any size for `tools.time_interfaces`, cut from Common Voice's development clips.

Their texts are not what is said. They are for timing, and nothing trained on them is kept.
"""

import lzma
import random
import wave
from functools import cache
from itertools import islice
from pathlib import Path

import av
import numpy as np
import soxr

from nemo_ext.audio import SAMPLE_RATE, Samples, load_audio
from nemo_ext.corpora.utterance import Utterance
from tools.bench_clips import UNIDIC, sentences

CLIP_SECONDS = 3

_CHARACTERS_PER_SECOND = 5
_PHONE_RATE = 44_100
_SPLITS = ("dev", "test", *["train"] * 8)


@cache
def _clips() -> list[Utterance]:
    return sentences("dev")


@cache
def _all_speech() -> Samples:
    return np.concatenate([load_audio(clip.audio) for clip in _clips()])


def speech(seconds: float, start: int = 0) -> Samples:
    return _all_speech().take(np.arange(start, start + int(seconds * SAMPLE_RATE)), mode="wrap")


def pcm(samples: Samples) -> bytes:
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


def text(seconds: float, seed: int = 0) -> str:
    chosen = random.Random(seed).choices(_clips(), k=int(seconds))
    return "".join(clip.text for clip in chosen)[: int(seconds * _CHARACTERS_PER_SECOND)]


def write_m4a(path: Path, samples: Samples) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream("aac", _PHONE_RATE, layout="mono")
        resampled = soxr.resample(samples, SAMPLE_RATE, _PHONE_RATE)
        frame = av.AudioFrame.from_ndarray(resampled[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = _PHONE_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def write_spoken(path: Path, seconds: float) -> tuple[Path, str]:
    """Whole sentences that last up to `seconds`, and what they say."""
    said, n_samples = "", 0
    for clip in _clips():
        if (end := n_samples + len(load_audio(clip.audio))) > seconds * SAMPLE_RATE:
            break
        said, n_samples = said + clip.text, end
    return write_m4a(path, _all_speech()[:n_samples]), said


def write_recordings(folder: Path, n_clips: int) -> Path:
    """Distinct clips in the three splits, with a .txt beside each, and their list."""
    rows = ["path\ttext\tsplit"]
    for n in range(n_clips):
        path = folder / _SPLITS[n % len(_SPLITS)] / f"{n}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes(pcm(speech(CLIP_SECONDS, start=n * 997)))
        path.with_suffix(".txt").write_text(said := text(CLIP_SECONDS, n), "utf-8")
        rows.append(f"{path}\t{said}\t{path.parent.name}")
    return _write_lines(folder.with_suffix(".tsv"), rows)


def write_class(folder: Path, n_clips: int) -> Path:
    rows = ["path\ttext"]
    folder.mkdir()
    for n, clip in enumerate(random.Random(0).choices(_clips(), k=n_clips)):
        rows.append(f"{write_m4a(folder / f'{n}.m4a', load_audio(clip.audio))}\t{clip.text}")
    return _write_lines(folder / "class.tsv", rows)


def write_transcripts(path: Path, n_lines: int, seed: int) -> Path:
    """Of 25 kana each, which serve for both CER and MLER."""
    choose = random.Random(seed).choices
    kana = "アイウエオカキクケコサシスセソタチツテトナニヌネノ"
    return _write_lines(path, [f"{n}\t{''.join(choose(kana, k=25))}" for n in range(n_lines)])


def write_unidic(path: Path, every: int) -> Path:
    with lzma.open(UNIDIC / "lex_3_1.csv.xz") as lines, path.open("wb") as file:
        file.writelines(islice(lines, 0, None, every))
    return path


def _write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path
