import os
import re
from pathlib import Path

import torch


def test_a_run_records_what_it_was_made_from(fitted):
    record = fitted.run.read_record()
    [launch], selection = record["launches"], fitted.datasets.training_selections["synthetic"]
    assert record["config"]["trainer"]["max_steps"] == 500
    assert record["manifests"]["train/synthetic/all"] == selection.parts["all"]["sha256"]
    assert {row["too_long_for_ctc"] for row in fitted.run.read_metrics()} == {0}
    assert launch["packages"]["torch"].partition("+")[0] == torch.__version__.partition("+")[0]
    assert launch["commit"] is None or re.fullmatch("[0-9a-f]{40}(-dirty)?", launch["commit"])


def test_wandb_without_a_key_logs_offline_with_no_path_or_transcript(toy, tmp_path, monkeypatch):
    import wandb

    environment = {k: v for k, v in os.environ.items() if not k.startswith("WANDB")}
    environment |= {"HOME": str(tmp_path), "WANDB_BASE_URL": "http://127.0.0.1:9"}
    monkeypatch.setattr(os, "environ", environment)
    recipe = toy("logger=wandb")
    try:
        recipe.train()
    finally:
        wandb.teardown()
    [log] = recipe.run.path.glob("wandb/offline-run-*/*.wandb")
    logged = log.read_bytes()
    assert b"val_cer_rnnt" in logged
    assert b"optim.lr" in logged
    assert recipe.run.read_metrics()
    for private in (tmp_path, Path.cwd(), *(c.text for c in recipe.plan.training["synthetic"])):
        assert str(private).encode() not in logged
