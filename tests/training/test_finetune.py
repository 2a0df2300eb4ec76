import shutil
from dataclasses import replace

import pytest
import torch
from omegaconf import OmegaConf, open_dict

from nemo_ext.config import default_model
from nemo_ext.engine.checkpoint import read_checkpoint
from nemo_ext.errors import InputError
from nemo_ext.models import hybrid
from nemo_ext.text.vocabulary import Vocabulary
from nemo_ext.training.assembly import build_task
from nemo_ext.training.parent import ParentModel
from tests.support import exact

GENTLE = ("model.encoder.n_layers=2", "optim.lr=1e-6", "optim.min_lr=0", "trainer.max_steps=1")
MORE_SENTENCES = "data.train.synthetic.split=test-home", "data.test.home.held_out=false"


@pytest.fixture
def child(toy, fitted):
    return lambda *overrides: toy(*GENTLE, f"parent.model={fitted.run.model}", *overrides)


def test_fine_tuning_starts_from_the_parent_and_records_it(child, fitted, caplog):
    recipe = child("model.joint.jointnet.dropout=0.1")  # which renames the joint's output layer
    recipe.train()
    best = fitted.run.read_record()["best"]["val_cer_rnnt"]
    assert f"The parent: validation RNNT CER {best:.1%}" in caplog.text
    assert recipe.run.read_record()["best"]["val_cer_rnnt"] < 0.05
    parent, own = read_checkpoint(recipe.run.model).config["kikitori_lineage"]["runs"]
    assert parent["corpora"] == own["corpora"] == ["synthetic"]
    assert parent["sha256"] == recipe.datasets.checksum(fitted.run.model)


def test_the_parents_masks_are_kept_unless_the_experiment_changes_them(fitted):
    parent, wanted = ParentModel.open(str(fitted.run.model)), default_model()
    assert parent.config["spec_augment"] != wanted["spec_augment"]
    assert parent.model_config(wanted)["spec_augment"] == parent.config["spec_augment"]
    wanted["spec_augment"]["time_masks"] = 3
    changed = parent.config["spec_augment"] | {"time_masks": 3}
    assert parent.model_config(wanted)["spec_augment"] == changed
    assert parent.model_config(wanted | {"spec_augment": None})["spec_augment"] is None
    unmasked = replace(parent, config=parent.config | {"spec_augment": None})
    assert unmasked.model_config(default_model())["spec_augment"] is None


def test_a_stock_checkpoint_keeps_its_architecture(toy, fitted, fitted_clips, tmp_path):
    stock = hybrid.HybridModel.restore_from(str(fitted.run.model))
    with open_dict(stock.cfg):
        del stock.cfg["kikitori_lineage"]
        stock.cfg.train_ds = {"manifest_filepath": "/their/train.json", "sample_rate": 16000}
        stock.cfg.optim = {"name": "adamw", "lr": 5.0}
        stock.cfg.loss = OmegaConf.create({"loss_name": "default"})
        stock.cfg.joint.update(fuse_loss_wer=True, fused_batch_size=4)
    stock.save_to(str(tmp_path / "stock.nemo"))
    recipe = toy(
        "scale=paper",
        *GENTLE,
        "model.spec_augment.freq_masks=0",
        f"parent.model={tmp_path / 'stock.nemo'}",
        "trainer.loader.n_workers=0",
    )
    recipe.train()
    text, samples = fitted_clips[0]
    assert exact(recipe.run.model).transcribe(samples).text == text
    assert recipe.run.read_record()["lineage"][0]["corpora"] is None


def test_characters_that_the_parent_lacks_are_listed_before_training(child):
    with pytest.raises(InputError, match=r"tokenizer lacks \(. .*parent.tokenizer=new"):
        child(*MORE_SENTENCES[:1], f"+{MORE_SENTENCES[1]}").train()


def test_a_new_tokenizer_keeps_what_the_parent_knew_of_shared_pieces(child, fitted):
    recipe = child(MORE_SENTENCES[0], f"+{MORE_SENTENCES[1]}", "parent.tokenizer=new")
    recipe.tokenizer()
    task, parent = build_task(recipe.plan), read_checkpoint(fitted.run.model)
    [ours], [theirs] = task.vocabulary.encode("を"), Vocabulary(parent.tokenizer).encode("を")
    assert ours != theirs
    weights = task.model.state_dict()
    assert torch.equal(weights["joint.enc.weight"], parent.weights["joint.enc.weight"])
    for name in ("joint.joint_net.1.weight", "ctc_decoder.decoder_layers.0.bias"):
        assert torch.equal(weights[name][[ours, -1]], parent.weights[name][[theirs, -1]])
    known = task.vocabulary.tokens_in(Vocabulary(parent.tokenizer))
    new = next(token for token in range(len(task.vocabulary)) if token not in known)
    assert weights[name][new] == parent.weights[name][:-1].mean()


def test_an_architecture_setting_is_not_silently_ignored(child):
    with pytest.raises(InputError, match=r"model.encoder.n_layers is 3, but .* has 2"):
        child("model.encoder.n_layers=3").train()


def test_a_missing_or_unfinished_parent_is_refused(child, fitted, tmp_path):
    with pytest.raises(InputError, match=r"none/model.nemo, does not exist"):
        child(f"parent.model={tmp_path}/none/model.nemo").train()
    copy = type(fitted.run)(shutil.copytree(fitted.run.path, tmp_path / "parent"))
    copy.update_record(step=250)
    with pytest.raises(InputError, match="only step 250 of 500"):
        child(f"parent.model={copy.model}").train()
