"""Corpus preparation against Lhotse's recipes: whole processes, on the same clips and cores.

Run `python -m tools.bench_data`. The fixtures take about 3 GB of the temporary folder.
"""

import gzip
import io
import json
import os
import subprocess
import sys
import tarfile
import time
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from itertools import batched, cycle, islice
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

import soundfile

from nemo_ext.audio import SAMPLE_RATE, load_audio
from nemo_ext.console import command, log
from nemo_ext.corpora import commonvoice
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.parallel import available_cores
from tools.bench_result import Result
from tools.bench_server import KIKITORI

COMMON_VOICE = Path(__file__).resolve().parents[2] / "shared" / "data" / "commonvoice"
CLIPS_PER_TAR = 5000  # about as in ReazonSpeech

_MAX_CLIPS_PER_SPLIT = 1000
_N_DISTINCT_FLACS = 200
_COLUMNS = "client_id path sentence age gender accents variant"
_LHOTSE = """
import sys
from lhotse.recipes import prepare_{corpus} as prepare
prepare(sys.argv[1], sys.argv[2], num_jobs=int(sys.argv[3]), {arguments})
"""
_LHOTSE_ARGUMENTS = {"commonvoice": "languages='ja'", "reazonspeech": ""}


def run(
    *,
    common_voice: Path = COMMON_VOICE,
    commonvoice_rows: tuple[int, int] = (1000, 60_000),
    reazonspeech_rows: tuple[int, int] = (2000, 30_000),
) -> list[Result]:
    """`common_voice` is any Japanese release. The rows are those of the small and large cases."""
    found = [row for row in commonvoice.read(common_voice) if isinstance(row, Utterance)]
    clips = [
        clip
        for split in commonvoice.SPLITS
        for clip in islice((row for row in found if row.split == split), _MAX_CLIPS_PER_SPLIT)
    ]
    flacs = [(_flac(clip), clip.text) for clip in clips[:: 1 + len(clips) // _N_DISTINCT_FLACS]]
    results = []
    for size, n_rows in zip(("small", "large"), commonvoice_rows, strict=True):
        with TemporaryDirectory() as scratch:
            _write_commonvoice(Path(scratch), clips, n_rows)
            results.append(_compare("commonvoice", size, Path(scratch), Path(scratch), n_rows))
    for size, n_rows in zip(("small", "large"), reazonspeech_rows, strict=True):
        with TemporaryDirectory() as scratch:
            ours, theirs = Path(scratch, "ours"), Path(scratch, "lhotse")
            write_reazonspeech(ours, flacs, n_rows)
            _write_lhotse_reazonspeech(theirs, flacs, n_rows)
            results.append(_compare("reazonspeech", size, ours, theirs, n_rows))
    return results


def prepare_command(corpus: str, source: Path) -> list[str | Path]:
    """Still to be followed by the output folder."""
    return [KIKITORI, "prepare", corpus, source]


def write_reazonspeech(folder: Path, flacs: Sequence[tuple[bytes, str]], n_rows: int) -> None:
    """The published layout, filled by repeating (audio, text) pairs."""
    (folder / "tsv").mkdir(parents=True)
    (folder / "data").mkdir()
    rows = enumerate(islice(cycle(flacs), n_rows))
    with (folder / "tsv" / "all.tsv").open("w", encoding="utf-8") as table:
        for shard, members in enumerate(batched(rows, CLIPS_PER_TAR)):
            with tarfile.open(folder / "data" / f"{shard:03x}.tar", "w") as archive:
                for number, (audio, text) in members:
                    # Scattered like the real names, which are hashes, so ids arrive unsorted.
                    stem = number * 0x9E3779B97F4A7 % 16**13
                    member = tarfile.TarInfo(f"{shard:03x}/{stem:013x}.flac")
                    member.size = len(audio)
                    archive.addfile(member, io.BytesIO(audio))
                    table.write(f"{member.name}\t{text}\n")


def _flac(clip: Utterance) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, load_audio(clip.audio), SAMPLE_RATE, format="FLAC")
    return buffer.getvalue()


def _write_lhotse_reazonspeech(
    folder: Path, flacs: Sequence[tuple[bytes, str]], n_rows: int
) -> None:
    """What Lhotse's download step leaves. Its unpacking and measuring are not charged to it."""
    folder.mkdir()
    items = []
    for number, (audio, text) in enumerate(islice(cycle(flacs), n_rows)):
        path = folder / f"{number}.flac"
        if number < len(flacs):
            path.write_bytes(audio)
        else:
            path.hardlink_to(folder / f"{number % len(flacs)}.flac")
        seconds = soundfile.info(path).duration
        items.append(
            {"id": str(number), "audio_filepath": str(path), "text": text, "duration": seconds}
        )
    (folder / "dataset.json").write_text(json.dumps(items), "utf-8")


def _write_commonvoice(root: Path, clips: Sequence[Utterance], n_rows: int) -> None:
    folder = root / "ja" / "clips"
    folder.mkdir(parents=True)
    tables = {split: [_COLUMNS.split()] for split in commonvoice.SPLITS}
    for number, clip in enumerate(islice(cycle(clips), n_rows)):
        path = folder / f"common_voice_ja_{number}.mp3"
        if number < len(clips):
            copyfile(clip.audio.path, path)
        else:
            path.hardlink_to(folder / f"common_voice_ja_{number % len(clips)}.mp3")
        tables[clip.split].append([clip.speaker or "", path.name, clip.text, "", "", "", ""])
    for split, rows in tables.items():
        text = "".join("\t".join(row) + "\n" for row in rows)
        (root / "ja" / f"{split}.tsv").write_text(text, "utf-8")


def _compare(corpus: str, size: str, ours: Path, theirs: Path, n_rows: int) -> Result:
    """Lhotse gets the better of one job and one for each core: each job imports torch."""
    os.sync()  # or the first to run would share the disk with the fixture's writing
    seconds = _time(prepare_command(corpus, ours), [], "*.jsonl.gz", n_rows)
    script = _LHOTSE.format(corpus=corpus, arguments=_LHOTSE_ARGUMENTS[corpus])
    peer, n_jobs = min(
        (_time([sys.executable, "-c", script, theirs], [str(n)], "*_cuts_*.jsonl.gz", n_rows), n)
        for n in {1, available_cores()}
    )
    log.info(f"{corpus}, {n_rows:,} clips: {seconds:.1f} s against Lhotse's {peer:.1f} s")
    name = f"Lhotse {version('lhotse')}, num_jobs={n_jobs}"
    return Result(
        f"{corpus}-{size}", "clips/s", n_rows / seconds, n_rows / peer, name, peer / seconds
    )


def _time(before: list[str | Path], after: list[str], manifests: str, n_rows: int) -> float:
    """Seconds that a command takes, given a new output folder, to write a cut for every row."""
    with TemporaryDirectory() as out:
        started = time.perf_counter()
        process = subprocess.run([*before, out, *after], capture_output=True, text=True)
        seconds = time.perf_counter() - started
        n_cuts = sum(
            gzip.decompress(p.read_bytes()).count(b"\n") for p in Path(out).glob(manifests)
        )
    if process.returncode or n_cuts != n_rows:
        raise RuntimeError(f"{before} wrote {n_cuts} of {n_rows} cuts:\n{process.stderr[-2000:]}")
    return seconds


if __name__ == "__main__":
    with command():
        for result in run():
            print(json.dumps(asdict(result)))
