"""Training as users start it, in processes that get killed or work together."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
import torch

from nemo_ext.files import json_line, write_text
from nemo_ext.scoring.cer import total_errors
from nemo_ext.training.accent_inputs import write_accent_inputs
from tests.support import exact, read_json_lines, recipe

ROOT = Path(__file__).parents[2]
TIMEOUT_SECONDS = 240


def start(*command, **environment):
    environment = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
    return subprocess.Popen(command, cwd=ROOT, env=environment, start_new_session=True)


def spied(overrides):
    return (
        "-m",
        "tests.training.spy",
        "experiment=tests/experiment/toy.yaml",
        "stages=[train]",
        *overrides,
    )


def exit_code(process):
    try:
        return process.wait(TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise


def clips_by_step(run, rank=0):
    return {row["step"]: row["ids"] for row in read_json_lines(run.path / f"clips-{rank}.jsonl")}


def test_killed_and_terminated_runs_end_like_an_unbroken_one(toy_data, tmp_path, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)  # as in the other processes, so that sums round alike
    settings = [
        *toy_data,
        "model.encoder={n_layers: 1, dropout: 0.1}",
        "optim.context_warmup_steps=3",
        "trainer={max_steps: 60, checkpoint_every_steps: 4, log_every_steps: 1}",
        "trainer.loader.batch_seconds=10",
    ]
    overrides = [*settings, f"paths.run={tmp_path / 'broken'}"]
    broken = recipe("toy", *overrides)

    killed = start(sys.executable, *spied(overrides), KILL_IN_CHECKPOINT="8")
    assert exit_code(killed) == -signal.SIGKILL
    assert broken.run.read_record()["step"] == 4

    terminated = start(sys.executable, *spied([*overrides, "trainer.loader.n_workers=1"]))
    while terminated.poll() is None and len(broken.run.read_metrics()) < 9:
        time.sleep(0.01)
    os.killpg(terminated.pid, signal.SIGTERM)
    assert exit_code(terminated) == 128 + signal.SIGTERM
    assert broken.run.read_record()["step"] == max(clips_by_step(broken.run)) < 60

    broken.train()
    unbroken = recipe("toy", *settings, f"paths.run={tmp_path / 'unbroken'}")
    unbroken.train()
    first, second = (torch.load(r.run.checkpoint, weights_only=True) for r in (broken, unbroken))
    assert first["data_position"] == second["data_position"]
    torch.testing.assert_close(first["state_dict"], second["state_dict"], atol=0, rtol=0)
    assert broken.run.read_metrics() == unbroken.run.read_metrics()


def remove_accent_labels(cuts):
    rows = list(read_json_lines(cuts))
    for row in rows:
        del row["supervisions"][0]["custom"]["morae"]
    write_text(cuts, "".join(map(json_line, rows)))


@pytest.mark.parametrize(("launcher", "name"), [("lightning", "toy-accent"), ("torchrun", "toy")])
def test_two_ranks_share_uneven_shards_with_an_unreadable_one(
    launcher, name, fitted, toy_data, tmp_path
):
    overrides = [
        *toy_data,
        f"paths.data={tmp_path / 'data'}",
        f"paths.run={tmp_path / 'run'}",
        f"parent.model={fitted.run.model}",
        "data.validation.synthetic.split=dev",
        "+data.validation.seen={corpus: synthetic, split: train, limit: 7}",
        "trainer={max_steps: 6, validate_every_steps: 3, loader: {batch_seconds: 7}}",
    ]
    overrides += ["accent.train_encoder=true"] * (name == "toy-accent")
    local = recipe(name, *overrides)
    shards = local.datasets.training()["synthetic"]
    assert shards.sizes == [5, 5, 2]
    write_accent_inputs(local.plan)
    shards.shard(2)[0].tar.write_bytes(b"")
    remove_accent_labels(shards.folder / "shar" / "cuts.000000.jsonl.gz")

    make = "make", "train", "--old-file=.venv/.installed", f"BIN={Path(sys.executable).parent}"
    make += "TRAIN=tests.training.spy", f"EXPERIMENT=tests/experiment/{name}.yaml"
    make += (f"ARGS={shlex.join([*overrides, 'stages=[train]'])}",)
    if launcher == "lightning":
        processes = [start(*make, "GPUS=2")]
    else:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            master = f"MASTER=127.0.0.1:{spare.getsockname()[1]}"
        processes = [start(*make, "NODES=2", f"NODE_RANK={node}", master) for node in (0, 1)]
    assert [exit_code(process) for process in processes] == [0] * len(processes)

    ranks = [clips_by_step(local.run, rank) for rank in (0, 1)]
    dealt = [id_ for step in range(1, 7) for rank in ranks for id_ in rank[step]]
    readable = [clip.id for number in (0, 1) for clip in shards.shard(number)]
    assert sorted(dealt[:10]) == readable, "an epoch deals each clip to one rank, once"
    unlabelled = {clip.id for clip in shards.shard(0)}
    is_unlabelled = [
        [bool(r[step]) and unlabelled >= {*r[step]} for r in ranks] for step in ranks[0]
    ]
    assert [True, False] in is_unlabelled or [False, True] in is_unlabelled

    recognizer, best = exact(local.run.model), local.run.read_record()["best"]
    for split, clips in local.datasets.validation().items():
        pairs = [(clip.raw_text, recognizer.transcribe(clip.load()).text) for clip in clips]
        assert best[f"val_cer_rnnt/{split}"] == total_errors(pairs).rate
