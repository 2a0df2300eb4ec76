"""A model file is data, whoever made it."""

import io
import shutil
import tarfile

import pytest
import torch
import yaml
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from nemo_ext.engine.checkpoint import read_config, read_tokenizer
from nemo_ext.errors import InputError
from nemo_ext.models import accent
from nemo_ext.models.hybrid import build_model, save_model
from nemo_ext.models.pretrained import restore
from nemo_ext.run_folder import RunFolder
from nemo_ext.stages import Recipe
from nemo_ext.training.parent import ParentModel
from tests.support import write

CPU = torch.device("cpu")
# NeMo's own list of allowed targets has this one.
WRITER = "nemo.collections.asr.parts.utils.manifest_utils.write_manifest"


def altered(source, out, change=lambda config: None, **members):
    with tarfile.open(source) as tar:
        files = {m.name.removeprefix("./"): tar.extractfile(m).read() for m in tar if m.isfile()}
    change(config := yaml.safe_load(files["model_config.yaml"]))
    files |= {"model_config.yaml": yaml.safe_dump(config).encode(), **members}
    with tarfile.open(out, "w") as tar:
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return out


def test_settings_that_name_code_or_the_environment_are_refused(fitted, tmp_path):
    call = {"_target_": WRITER, "output_path": str(tmp_path / "planted"), "target_manifest": []}
    for change in [
        lambda config: config.update(spec_augment=call),
        lambda config: config.update(spec_augment=yaml.safe_dump(call)),
        lambda config: config["decoder"]["prednet"].update(extra=[call]),
        lambda config: config["joint"].update(params={"extra": {"cls": WRITER}}),
        lambda config: config["aux_ctc"].update(decoder={"target": "torch.nn.Identity"}),
        lambda config: config["model_defaults"].update(note="${oc.env:HOME}"),
    ]:
        model = altered(fitted.run.model, tmp_path / "theirs.nemo", change)
        for load in (lambda path: restore(path, CPU), lambda path: ParentModel.open(str(path))):
            with pytest.raises(InputError, match=r"theirs.nemo: .*(run code|no section|be safe)"):
                load(model)
    assert not (tmp_path / "planted").exists()


@pytest.mark.parametrize(
    ("piece", "message"), [("a${oc.env:HOME}", "could run code"), ("???", "a missing setting")]
)
def test_pieces_that_the_config_would_act_on_are_refused(piece, message, fitted, tmp_path):
    tokenizer = ModelProto.FromString(read_tokenizer(fitted.run.model))
    tokenizer.pieces[-1].piece = piece
    (tmp_path / "tokenizer.model").write_bytes(content := tokenizer.SerializeToString())
    (tmp_path / "vocab.txt").touch()
    name = read_config(fitted.run.model)["tokenizer"]["model_path"].removeprefix("nemo:")
    model = altered(fitted.run.model, tmp_path / "theirs.nemo", **{name: content})
    for load in (
        lambda: restore(model, CPU),
        lambda: ParentModel.open(str(model)),
        lambda: build_model(fitted.plan.model, tmp_path),
    ):
        with pytest.raises(InputError, match=f"tokenizer's piece .*{message}"):
            load()


@pytest.mark.parametrize("encoder", ["fastconformer", "whisper"])
def test_a_corpuss_accent_labels_are_not_resolved(encoder, fitted):
    section = {"encoder": encoder, "morae": ["ア", "${oc.env:HOME}"]}
    with pytest.raises(InputError, match="in the model's morae, could run code"):
        accent.build_model(fitted.plan.model | {"accent": section}, fitted.run.tokenizer)


@pytest.mark.parametrize(
    "sizes",
    [
        {"n_layers": 10**9},
        {"n_layers": 64, "d_model": 2048},
        {"pos_emb_max_len": 10**9},
        {"subsampling_conv_channels": 10_000},
    ],
)
def test_a_model_larger_than_its_file_is_never_built(sizes, fitted, tmp_path):
    model = altered(fitted.run.model, tmp_path / "m.nemo", lambda c: c["encoder"].update(sizes))
    for load in (lambda: restore(model, CPU), lambda: ParentModel.open(str(model))):
        with pytest.raises(InputError, match=r" 1000000000|larger model than the file"):
            load()


@pytest.mark.parametrize("runs", [[{"name": "${oc.env:HOME}", "corpora": None}], [], "text"])
def test_a_parents_history_is_plain_data(runs, fitted, tmp_path):
    model = altered(
        fitted.run.model, tmp_path / "m.nemo", lambda c: c["kikitori_lineage"].update(runs=runs)
    )
    with pytest.raises(InputError, match=r"run code|is damaged"):
        ParentModel.open(str(model))


def test_files_outside_the_archive_are_neither_read_nor_written(fitted, tmp_path):
    private = write(tmp_path / "private.txt", "not for sharing")

    def change(config):
        config["tokenizer"].update(vocab_path=str(private), spe_tokenizer_vocab=str(private))
        config["decoding"]["greedy"]["ngram_lm_model"] = str(private)

    members = {str(tmp_path / "planted"): b"", f"../..{tmp_path}/planted": b""}
    model = altered(fitted.run.model, tmp_path / "theirs.nemo", change, **members)
    save_model(restore(model, CPU), tmp_path / "saved.nemo")
    assert private.read_bytes() not in (tmp_path / "saved.nemo").read_bytes()
    assert not (tmp_path / "planted").exists()


def test_pickles_are_not_run(fitted, tmp_path, monkeypatch):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "planted"), "w")

    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # as users of old models set it
    torch.save({"planted": Planted(), "bulk": torch.zeros(10**6)}, weights := io.BytesIO())
    members = {"model_weights.ckpt": weights.getvalue()}
    with pytest.raises(InputError, match="more than tensors"):
        restore(altered(fitted.run.model, tmp_path / "theirs.nemo", **members), CPU)
    run = RunFolder(shutil.copytree(fitted.run.path, tmp_path / "run"))
    torch.save(Planted(), run.checkpoint)
    longer = fitted.experiment.trainer.model_copy(update={"max_steps": 501})
    paths = fitted.experiment.paths.model_copy(update={"run": run.path})
    with pytest.raises(InputError, match="not a training checkpoint"):
        Recipe(fitted.experiment.model_copy(update={"trainer": longer, "paths": paths})).train()
    assert not (tmp_path / "planted").exists()
