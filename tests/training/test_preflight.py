import shutil
from collections import namedtuple
from contextlib import nullcontext

import pytest
import torch

from nemo_ext.errors import InputError
from nemo_ext.files import locked
from nemo_ext.training import memory
from nemo_ext.training.assembly import build_task
from tests.support import kikitori


@pytest.fixture
def probe(toy):
    recipe = toy()
    recipe.tokenizer()
    return memory.Probe(build_task(recipe.plan).train(), nullcontext)


def test_all_missing_corpora_are_named_at_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = kikitori("train", "pretrain")
    assert result.exit_code == 1
    for name in ("reazonspeech", "jsut", "commonvoice16", "tedxjp10k", "fleurs", "spreds"):
        assert f"\n  {name}: `kikitori download" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_passing_check_prints_the_peak_rate_and_trains_nothing(toy, caplog):
    recipe = toy()
    recipe.preflight()
    assert "The learning rate peaks at 2.8e-03, at step 200." in caplog.text
    assert not recipe.run.checkpoint.exists()


def test_the_loss_is_tried_and_a_batch_refused_before_any_data_is_read(toy, tmp_path):
    recipe = toy("trainer.loader.batch_seconds=1e9", f"paths.data={tmp_path / 'data'}")
    with pytest.raises(InputError, match=r"needs about .* GB.*Lower trainer.loader.batch_seconds"):
        recipe.train()
    assert not (tmp_path / "data").exists()


def test_a_disk_too_full_for_checkpoints_is_refused(toy, monkeypatch):
    recipe = toy()
    recipe.tokenizer()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(InputError, match="needed for checkpoints"):
        recipe.train()


def test_two_commands_cannot_train_into_one_folder(toy):
    recipe = toy()
    with locked(recipe.run.path / "training"), pytest.raises(InputError, match="another process"):
        recipe.train()


def test_the_memory_of_a_long_clip_is_foretold_from_short_ones(probe):
    use = probe.use
    foretold = (use.of(1, 30) - use.of(1, 1.28)) / memory._WORKING_FACTOR
    assert foretold == pytest.approx(probe._kept_bytes(30) - probe._kept_bytes(1.28), rel=0.15)


def test_fitted_batches_fill_the_room_at_every_length(probe, toy):
    use, loader = probe.use, toy().experiment.trainer.loader
    room = use.of(1, loader.max_clip_seconds) * 1.01
    limit = memory.fit_batches(probe, loader, room)
    for seconds in (2, 5, 10, 30):
        n_clips = limit.n_clips(seconds)
        assert use.of(n_clips, seconds) <= room < use.of(n_clips + 2, seconds)


def test_running_out_of_memory_in_a_trial_is_an_answer_not_a_crash(probe, monkeypatch):
    assert probe.survives(2, 1)
    assert all(parameter.grad is None for parameter in probe.model.parameters())

    def overflow(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(probe.task, "losses", overflow)
    assert not probe.survives(2, 1)


def test_a_resumed_run_keeps_the_batches_that_it_began_with(toy, monkeypatch):
    toy("trainer.loader.batch_seconds=auto", "trainer.max_steps=1").train()
    recipe = toy("trainer.loader.batch_seconds=auto", "trainer.max_steps=2")
    monkeypatch.setattr(memory, "_MAX_CPU_SECONDS", 99)
    recipe.train()
    assert recipe.run.read_record()["batch_limit"]["seconds"] == 60


def test_bf16_is_refused_on_a_device_without_it(toy, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    with pytest.raises(InputError, match=r"has no bf16; set trainer.precision=auto"):
        toy("trainer.precision=bf16-mixed").train()
