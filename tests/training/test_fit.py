import pytest
import torch

from nemo_ext.engine.checkpoint import read_checkpoint
from nemo_ext.errors import InputError
from nemo_ext.models import hybrid
from nemo_ext.scoring.cer import total_errors
from nemo_ext.training import supervisor
from nemo_ext.training.assembly import build_task
from tests.support import exact


def state(recipe):
    return torch.load(recipe.run.checkpoint, weights_only=True)["state_dict"]


def assert_same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_a_tiny_model_learns_a_few_clips_on_both_heads(fitted):
    best = fitted.run.read_record()["best"]
    assert best["val_cer_rnnt"] < 0.05
    assert best["val_cer_ctc"] < 0.05


def test_the_saved_model_holds_the_averaged_weights_and_gives_the_logged_cer(toy):
    recipe = toy("trainer.max_steps=3", "optim.init=nemo")
    recipe.train()
    task = build_task(recipe.plan)
    task.load_state_dict(state(recipe))
    saved = read_checkpoint(recipe.run.model).weights
    assert not torch.equal(saved["joint.enc.weight"], task.model.joint.enc.weight)
    with task.average.applied():
        assert_same(dict(saved), dict(task.model.state_dict()))

    recognizer = exact(recipe.run.model)
    clips = list(recipe.datasets.validation()["synthetic"])
    for decoder in ("rnnt", "ctc"):
        pairs = [(c.raw_text, recognizer.transcribe(c.load(), decoder=decoder).text) for c in clips]
        assert recipe.run.read_metrics()[-1][f"val_cer_{decoder}"] == total_errors(pairs).rate


def test_long_validation_clips_are_skipped_and_counted(toy, monkeypatch, caplog):
    lengths = sorted(clip.duration for clip in toy().datasets.validation()["synthetic"])
    with pytest.raises(InputError, match="every clip of the validation set synthetic lasts over"):
        toy(f"trainer.loader.max_clip_seconds={lengths[0] - 0.1}").tokenizer()

    heard, decode = [], hybrid.decode
    monkeypatch.setattr(hybrid, "decode", lambda *args: heard.extend(args[2]) or decode(*args))
    toy(f"trainer.loader.max_clip_seconds={lengths[3]}", "trainer.max_steps=1").train()
    assert sorted(int(n_samples) / 16_000 for n_samples in heard) == lengths[:4]
    assert "validation on synthetic skips 8 of 12 clips" in caplog.text


def test_the_best_cer_is_kept_not_the_last_also_across_a_resume(toy, monkeypatch):
    rates, weights = iter([0.5, 0.2, 0.4, 0.3]), []

    def scripted(task, *_):
        weights.append(task.model.joint.enc.weight.detach().clone())
        return {"val_cer_rnnt": next(rates), "val_cer_ctc": 1.0}

    monkeypatch.setattr(supervisor, "validate", scripted)
    toy("trainer.validate_every_steps=1", "trainer.max_steps=3").train()
    recipe = toy("trainer.validate_every_steps=1")
    recipe.train()
    assert recipe.run.read_record()["best"]["step"] == 2
    assert_same(read_checkpoint(recipe.run.model).weights["joint.enc.weight"], weights[1])


@pytest.mark.parametrize("n_workers", [0, 2])
def test_a_resumed_run_equals_an_unbroken_one(toy, n_workers):
    settings = (
        "trainer.log_every_steps=1",
        "model.encoder.dropout=0.1",
        "optim.context_warmup_steps=2",
    )
    unbroken = toy(*settings, "trainer.max_steps=9", run="unbroken")
    unbroken.train()
    for stop in (3, 9):
        resumed = toy(
            *settings, f"trainer.max_steps={stop}", f"trainer.loader.n_workers={n_workers}"
        )
        resumed.train()
    assert_same(state(resumed), state(unbroken))
    for key in ("step", "loss", "lr"):
        assert [row[key] for row in resumed.run.read_metrics()] == [
            row[key] for row in unbroken.run.read_metrics()
        ]


def test_the_learning_rate_peaks_where_it_is_said_to(toy, caplog):
    recipe = toy("optim.warmup_steps=3", "trainer.max_steps=6", "trainer.log_every_steps=1")
    recipe.train()
    peak = max(row["lr"] for row in recipe.run.read_metrics())
    assert peak == pytest.approx(0.45 / (128 * 3) ** 0.5)
    assert f"peaks at {peak:.1e}" in caplog.text


def test_a_non_finite_loss_changes_no_weight_and_names_its_clips(toy, monkeypatch, caplog):
    toy("trainer.max_steps=2").train()
    recipe = toy("trainer.max_steps=3")
    before, losses = state(recipe), hybrid.losses
    monkeypatch.setattr(
        hybrid, "losses", lambda model, audio, *rest: losses(model, audio * torch.nan, *rest)
    )
    recipe.train()
    assert recipe.run.read_record()["step"] == 3
    assert_same(state(recipe), before)
    assert "Skipped step 3: the loss is not finite. Clips: train-000" in caplog.text


@pytest.mark.parametrize("change", ["optim.lr=0.1", "tokenizer.max_piece_length=2", "seed=1"])
def test_a_trained_run_is_not_overwritten_by_other_settings(toy, change):
    recipe = toy("trainer.max_steps=1")
    recipe.train()
    files = recipe.run.model, recipe.run.tokenizer / "tokenizer.model"
    before = [file.read_bytes() for file in files]
    with pytest.raises(InputError, match=f"{change.partition('=')[0]} was"):
        toy(change).train()
    assert [file.read_bytes() for file in files] == before


def test_a_damaged_checkpoint_is_named(toy):
    toy("trainer.max_steps=1").train()
    recipe = toy()
    recipe.run.checkpoint.write_bytes(recipe.run.checkpoint.read_bytes()[:999])
    with pytest.raises(InputError, match=r"last\.ckpt: corrupt"):
        recipe.train()


def test_a_run_can_be_ended_where_it_is(toy):
    recipe = toy("trainer.max_steps=2")
    recipe.train()
    config = recipe.run.read_record()["config"]
    recipe.run.update_record(config=config | {"trainer": config["trainer"] | {"max_steps": 100}})
    with pytest.raises(InputError, match="only step 2 of 100"):
        recipe.run.refuse_unfinished("")
    toy("trainer.max_steps=1").train()
    recipe.run.refuse_unfinished("")
