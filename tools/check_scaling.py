"""Check that preparing ten times the rows takes the same memory and ten times as long.

Run `python -m tools.check_scaling`. The fixture takes about 1 GB of the temporary folder.
"""

import io
import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import soundfile
import typer

from nemo_ext.audio import SAMPLE_RATE
from nemo_ext.corpora.prepare import read_report
from tools.bench_data import prepare_command, write_reazonspeech

MAX_MEMORY_RATIO = 1.5
MAX_TIME_PER_ROW_RATIO = 1.25  # linear, with room for noise
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Usage:
    rows: int
    seconds: float
    cpu_seconds: float
    peak_mb: float  # resident, summed over the command and its workers


def measure(n_rows: int) -> Usage:
    """Of `kikitori prepare` on a ReazonSpeech fixture of silent one-second clips."""
    flac = io.BytesIO()
    soundfile.write(flac, np.zeros(SAMPLE_RATE), SAMPLE_RATE, format="FLAC")
    with TemporaryDirectory() as scratch:
        source, out = Path(scratch, "source"), Path(scratch, "out")
        write_reazonspeech(source, [(flac.getvalue(), "あすは晴れるでしょう。")], n_rows)
        started, cpu_before, peak = time.perf_counter(), _cpu_seconds_of_children(), 0
        process = psutil.Popen([*prepare_command("reazonspeech", source), out])
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):  # one ended between the listing and the reading
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            time.sleep(_POLL_SECONDS)
        seconds, report = time.perf_counter() - started, read_report(out)
        if not report or report["kept"] != n_rows:
            raise RuntimeError(f"expected {n_rows} clips to be kept; the report is {report}")
        return Usage(n_rows, seconds, _cpu_seconds_of_children() - cpu_before, peak / 1e6)


def _cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main(small_rows: int = 100_000, large_rows: int = 1_000_000) -> None:
    """Print both measurements as JSON, and fail if memory or time grows too fast."""
    small, large = measure(small_rows), measure(large_rows)
    memory = large.peak_mb / small.peak_mb
    time_per_row = (large.seconds / large.rows) / (small.seconds / small.rows)
    ratios = {"memory_ratio": memory, "time_per_row_ratio": time_per_row}
    print(json.dumps({"small": asdict(small), "large": asdict(large), **ratios}, indent=1))
    if memory > MAX_MEMORY_RATIO or time_per_row > MAX_TIME_PER_ROW_RATIO:
        raise SystemExit(
            f"memory may grow {MAX_MEMORY_RATIO} times, and time per row {MAX_TIME_PER_ROW_RATIO}"
        )


if __name__ == "__main__":
    typer.run(main)
