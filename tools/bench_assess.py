"""Assessment beside Whisper-small's transcription of the same real clips, and the warm server."""

import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from statistics import median

import httpx
import torch

from nemo_ext.assess.assessor import Assessor
from nemo_ext.assess.expected import expect
from nemo_ext.audio import SAMPLE_RATE, load_audio
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.parallel import available_cores
from nemo_ext.scoring.whisper_system import WhisperSystem
from tools.bench_clips import sentences, words
from tools.bench_result import Result
from tools.bench_server import serving

_PEER = "openai/whisper-small"
_N_CLIPS, _SERVER_SECONDS = 8, 5.0


def run() -> list[Result]:
    """From files to results. Whisper takes its clips as one batch, in its fastest precision."""
    long, short = sentences("test"), words()
    assessor = Assessor.load(threads=available_cores())
    whisper = WhisperSystem(_PEER, torch.device("cpu"))

    def ours(clips: list[Utterance]) -> None:
        for clip in clips:
            assessor.assess(clip.audio.path, expect(clip.text, None))

    def peer(clips: list[Utterance]) -> None:
        whisper.transcribe([load_audio(clip.audio) for clip in clips], whisper.conditions)

    ours(long[:1])
    peer(long[:1])
    results, name = [], f"{_PEER} in {whisper.precision}"
    for case, pool in (("sentences", long), ("words", short)):
        clips = list(islice(pool[:: len(pool) // _N_CLIPS], _N_CLIPS))
        seconds = sum(map(_duration, clips))
        mine, theirs = (seconds / _timed(partial(side, clips)) for side in (ours, peer))
        results.append(Result(case, "RTFx", mine, theirs, name, mine / theirs))

    clip = min(long[:50], key=lambda clip: abs(_duration(clip) - _SERVER_SECONDS))
    mine, theirs = _server_seconds(clip), _timed(partial(peer, [clip]))
    case = f"server-{_duration(clip):.1f}s"
    return [*results, Result(case, "seconds", mine, theirs, f"{name}, in process", theirs / mine)]


def _duration(clip: Utterance) -> float:
    return len(load_audio(clip.audio)) / SAMPLE_RATE


def _timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _server_seconds(clip: Utterance) -> float:
    files, data = {"file": clip.audio.path.read_bytes()}, {"text": clip.text}
    with serving() as url:
        ask = partial(httpx.post, f"{url}/v1/assess", files=files, data=data)
        return median(_timed(lambda: ask().raise_for_status()) for _ in range(5))
