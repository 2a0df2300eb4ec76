import subprocess
import sys
import tarfile

import pytest
import torch

from nemo_ext.config import load_experiment
from nemo_ext.curation.tokenizer import write_stand_in
from nemo_ext.models import hybrid


def test_the_default_model_is_the_papers(tmp_path):
    experiment = load_experiment("commonvoice")
    model = hybrid.build_model(experiment.model, write_stand_in(tmp_path, 4096))

    def millions(module):
        return round(sum(parameter.numel() for parameter in module.parameters()) / 1e6, 1)

    parts = model, model.encoder, model.decoder, model.joint, model.ctc_decoder
    assert list(map(millions, parts)) == [123.5, 108.9, 9.2, 3.4, 2.1]
    assert model.encoder.att_context_size_all == [[70, 13], [70, 6], [70, 1], [70, 0]]
    assert not model.decoding.decoding.use_cuda_graph_decoder
    assert model.wer.use_cer
    assert model.ctc_wer.use_cer
    assert (model.ctc_loss_weight, experiment.optim.ema_decay) == (0.3, 0.9995)


def test_a_checkpoint_transcribes_in_stock_nemo_without_our_code(fitted):
    clip = fitted.datasets.test()["fitted"][0].utterance
    code = """
import sys
sys.modules["nemo_ext"] = None
from nemo.collections.asr.models import ASRModel
print(ASRModel.restore_from(sys.argv[1]).transcribe([sys.argv[2]], verbose=False)[0].text)
"""
    command = [sys.executable, "-c", code, fitted.run.model, clip.audio.path]
    assert subprocess.check_output(command, text=True).splitlines()[-1] == clip.text


def test_a_checkpoint_names_no_local_path_or_user(fitted):
    with tarfile.open(fitted.run.model) as archive:
        config = archive.extractfile("./model_config.yaml").read().decode()
        assert {member.uname for member in archive} == {""}
    assert "tokenizer.model" in config
    assert str(fitted.run.path.parent) not in config


@pytest.mark.parametrize("level", [0.0, 1.0], ids=["silence", "clipping"])
@pytest.mark.parametrize("n_labels", [0, 3, 40], ids=["no text", "text", "more tokens than frames"])
def test_odd_clips_give_a_finite_loss(stock_model, level, n_labels):
    audio, labels = level * torch.randn(1, 8000).sign(), torch.ones(1, n_labels, dtype=torch.long)
    losses = hybrid.losses(
        stock_model, audio, torch.tensor([8000]), labels, torch.tensor([n_labels])
    )
    gradients = torch.autograd.grad(losses.total, list(stock_model.parameters()))
    assert losses.total.isfinite()
    assert all(gradient.isfinite().all() for gradient in gradients)
    assert losses.n_too_long_for_ctc == (n_labels == 40)
