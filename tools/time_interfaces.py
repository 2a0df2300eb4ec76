"""Time each command, API call and endpoint on an input, and on one ten times as large.

Run `python -m tools.time_interfaces [GROUP...]`, after `make demo` and `make bench ONLY=engine`.
It prints a Markdown table, and needs GNU time and about 4 GB of the temporary folder.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from websockets.sync.client import connect

from nemo_ext.assess.assessor import Assessor
from nemo_ext.assess.expected import expect
from nemo_ext.audio import stream_audio
from nemo_ext.engine.recognizer import Recognizer
from tools import time_inputs as inputs
from tools.bench_server import KIKITORI, serving

DEMO = Path("exp", "demo").resolve()
FULL_SIZE = Path("exp", "bench", "engine-models").resolve()

Rows = Iterator[tuple[str, str, str]]  # the interface, its input, and the cost
_MESSAGE_BYTES = 3200  # 0.1 s


def _command(*arguments: object) -> str:
    timed = ["/usr/bin/time", "--format", "%e %M", KIKITORI, *map(str, arguments)]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"kikitori {arguments[0]} failed:\n{done.stderr}")
    seconds, kibibytes = map(float, done.stderr.split()[-2:])
    return f"{seconds:.2f} s, {kibibytes * 1024 / 1e6:,.0f} MB"


def _call(work: Callable[[], object]) -> str:
    started = time.perf_counter()
    work()
    return f"{time.perf_counter() - started:.2f} s"


def recipe(scale: int) -> Rows:
    folder, size = Path("recordings").resolve(), f"{1000 * scale:,} clips"
    listed = inputs.write_recordings(folder, 1000 * scale)
    yield "`prepare list`", size, _command("prepare", "list", listed, "from-list")
    yield "`prepare folder`", size, _command("prepare", "folder", folder, "from-folder")
    own = ["own", f"data.corpora.own.source={folder}", f"parent.model={DEMO / 'model.nemo'}"]
    own += ["parent.tokenizer=new", "logger=local", "trainer.loader.batch_seconds=30"]
    own += [f"trainer.max_steps={50 * scale}", "tokenizer.max_piece_length=4"]
    for stage, amount in (
        ("manifests", size),
        ("curate", size),
        ("tokenizer", size),
        ("train", f"{50 * scale} steps"),
        ("evaluate", f"{100 * scale:,} clips"),
        ("report", f"{100 * scale:,} clips"),
    ):
        yield f"The stage `{stage}`", amount, _command("train", *own, f"stages=[{stage}]")
    yield "`publish`", size, _command("publish", *own)
    checked = ("exp/own/manifests", "--manifests", "data/manifests", "--audio", folder)
    yield "`verify`, with the audio", size, _command("verify", *checked)


def text(scale: int) -> Rows:
    pair = [inputs.write_transcripts(Path(f"{n}.tsv"), 10_000 * scale, n) for n in range(2)]
    for metric in ("cer", "mler"):
        cost = _command("score", *pair, "--metric", metric)
        yield f"`score --metric {metric}`", f"{10_000 * scale:,} lines", cost
    unidic = inputs.write_unidic(Path("lex.csv"), every=10 // scale)
    yield "`lexicon`", f"{10 * scale}% of UniDic", _command("lexicon", unidic, "lexicon")
    talk = inputs.write_m4a(Path("talk.m4a"), inputs.speech(60 * scale))
    fused = ("--model", DEMO / "accent" / "model.nemo", "--lexicon", "lexicon")
    yield "`transcribe --lexicon`, with that", f"{scale} min", _command("transcribe", talk, *fused)


def runtime(scale: int) -> Rows:
    name, source = ("1.1M", DEMO) if scale == 1 else ("123.5M", FULL_SIZE)
    yield "`export`", name, _command("export", source / "model.nemo", "exported")
    model, size = FULL_SIZE / "ours", f"{6 * scale} min"
    talk = inputs.write_m4a(Path("talk.m4a"), samples := inputs.speech(360 * scale))
    cost = _command("transcribe", talk, "--model", model, "--format", "srt")
    yield "`transcribe`, M4A to SRT", size, cost
    recognizer = Recognizer.load(model)
    yield "`Recognizer.transcribe`", size, _call(lambda: recognizer.transcribe(talk))
    stream, blocks = recognizer.stream(), stream_audio(talk, block_seconds=0.1)
    yield "`Stream.feed`, 0.1 s at a time", size, _call(lambda: list(map(stream.feed, blocks)))
    with serving("--model", str(model)) as url:
        cost = _call(lambda: _post(f"{url}/v1/audio/transcriptions", talk))
        yield "`/v1/audio/transcriptions`", size, cost
        yield "`/v1/live`, unpaced", size, _call(lambda: _live(url, inputs.pcm(samples)))


def assess(scale: int) -> Rows:
    clip, said = inputs.write_spoken(Path("clip.m4a"), 6 * scale)
    size = f"{len(said)} characters"
    yield "`assess --text`", size, _command("assess", clip, "--text", said)
    listed = inputs.write_class(Path("class").resolve(), 30 * scale)
    cost = _command("assess", "--list", listed, "--output", "marks.csv")
    yield "`assess --list`", f"{30 * scale} sentences", cost
    assessor = Assessor.load()
    assessor.assess(inputs.speech(1), expect("雨", None))
    yield "`Assessor.assess`", size, _call(lambda: assessor.assess(clip, expect(said, None)))
    with serving() as url:
        yield "`/v1/assess`", size, _call(lambda: _post(f"{url}/v1/assess", clip, text=said))


def _post(url: str, audio: Path, **fields: str) -> None:
    files = {"file": audio.read_bytes()}
    httpx.post(url, files=files, data=fields, timeout=None).raise_for_status()


def _live(url: str, data: bytes) -> None:
    with connect(f"ws{url.removeprefix('http')}/v1/live") as socket, ThreadPoolExecutor() as pool:
        messages = pool.submit(list, socket)
        for start in range(0, len(data), _MESSAGE_BYTES):
            socket.send(data[start : start + _MESSAGE_BYTES])
        socket.send('{"type": "end"}')
        if (last := json.loads(messages.result()[-1]))["type"] != "done":
            raise SystemExit(f"the stream ended with {last}")


GROUPS = {group.__name__: group for group in (recipe, text, runtime, assess)}


def _measure(group: str, scale: int) -> list[tuple[str, str, str]]:
    with TemporaryDirectory() as folder, chdir(folder):
        return list(GROUPS[group](scale))


def main(groups: list[str]) -> None:
    if unknown := set(groups) - set(GROUPS):
        raise SystemExit(f"no group '{unknown.pop()}'; choose from {', '.join(GROUPS)}")
    print(f"| Interface | Small | Cost | Large | Cost |\n{'|---' * 5}|")
    print(f"| `--help` | | {_command('--help')} | | |")
    for group in groups or GROUPS:
        for small, large in zip(_measure(group, 1), _measure(group, 10), strict=True):
            print(f"| {' | '.join([*small, *large[1:]])} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
