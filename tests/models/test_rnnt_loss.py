import subprocess
import sys

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from nemo_ext.config import load_experiment
from nemo_ext.models import hybrid
from nemo_ext.models.rnnt_loss import rnnt_loss

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


def problem(n_frames, n_labels, width=8, n_tokens=7, scale=1.0, device="cpu", dtype=torch.float32):
    torch.manual_seed(0)
    size, longest = len(n_frames), max(n_labels)
    shapes = (
        (size, max(n_frames), width),
        (size, longest + 1, width),
        (n_tokens + 1, width),
        (n_tokens + 1,),
    )
    inputs = [(scale * torch.randn(shape)).to(device, dtype).requires_grad_() for shape in shapes]
    targets = (
        torch.randint(n_tokens, (size, longest)),
        torch.tensor(n_frames),
        torch.tensor(n_labels),
    )
    return inputs, [target.to(device) for target in targets]


def nemo_reference(inputs, targets, fastemit):
    from nemo.collections.asr.parts.numba.rnnt_loss.rnnt_numpy import RNNTLoss

    frames, states, weight, bias = inputs
    logits = (frames[:, :, None] + states[:, None]).relu() @ weight.T + bias
    return RNNTLoss(len(bias) - 1, fastemit)(logits.cpu(), *(target.cpu() for target in targets))[0]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("fastemit", [0.0, 1e-4, 0.3])
@pytest.mark.parametrize(
    ("n_frames", "n_labels", "scale"),
    [([9, 5, 1], [4, 6, 2], 1.0), ([6, 6], [0, 3], 1.0), ([40, 25], [12, 7], 2.0)],
    ids=["ragged", "empty text", "peaked"],
)
def test_loss_and_gradients_equal_nemos_reference(n_frames, n_labels, scale, fastemit, device):
    inputs, targets = problem(n_frames, n_labels, scale=scale, device=device)
    ours = rnnt_loss(*inputs, *targets, fastemit=fastemit, tile_logits=100).sum()
    theirs = nemo_reference(inputs, targets, fastemit)
    torch.testing.assert_close(ours.cpu(), theirs, rtol=1e-5, atol=1e-5)
    for found, expected in zip(
        torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs), strict=True
    ):
        torch.testing.assert_close(
            found, expected, rtol=1e-3, atol=5e-4 * expected.abs().max().item()
        )


@pytest.mark.parametrize("dropout", [0.0, 0.3])
def test_gradients_are_the_derivatives_of_the_loss(dropout):
    inputs, targets = problem([5, 3], [3, 2], dtype=torch.float64)

    def loss(*inputs):
        torch.manual_seed(1)
        return rnnt_loss(*inputs, *targets, dropout=dropout, tile_logits=40)

    assert torch.autograd.gradcheck(loss, inputs)


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_stays_close(device):
    inputs, targets = problem([30, 20], [9, 5], width=32, scale=0.4, device=device)
    exact = rnnt_loss(*inputs, *targets).sum()
    with torch.autocast(device, torch.bfloat16):
        mixed = rnnt_loss(*inputs, *targets).sum()
    assert mixed.item() == pytest.approx(exact.item(), rel=0.01)
    for found, expected in zip(
        torch.autograd.grad(mixed, inputs), torch.autograd.grad(exact, inputs), strict=True
    ):
        assert torch.cosine_similarity(found.flatten(), expected.flatten(), 0) > 0.99


def test_a_batch_of_logits_is_never_held():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor):
                self.size = max(self.size, result.numel())
            return result

    inputs, targets = problem([100] * 8, [30] * 8, n_tokens=1000)
    with Largest() as largest:
        rnnt_loss(*inputs, *targets).sum().backward()
    assert 0 < largest.size < 8 * 100 * 31 * 1001 / 10


def test_the_loss_and_the_streaming_step_need_only_torch():
    code = """
import sys, nemo_ext.models.rnnt_loss, nemo_ext.engine.encoder
print(*{"nemo", "lightning", "av", "yaml", "sentencepiece"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_whole_training_loss_equals_nemos(fitted):
    from nemo.collections.asr.losses.rnnt import RNNTLoss

    from nemo_ext.training.assembly import build_task
    from nemo_ext.training.data import collate

    task = build_task(fitted.plan)
    model = task.model.eval()
    batch = collate(list(fitted.datasets.training()["synthetic"])[:3], task.vocabulary)
    ours = hybrid.losses(model, batch.audio, batch.n_samples, batch.labels, batch.n_labels)

    encoded, n_frames = model(input_signal=batch.audio, input_signal_length=batch.n_samples)
    predicted, _, _ = model.decoder(targets=batch.labels, target_length=batch.n_labels)
    assert isinstance(model.loss, RNNTLoss)
    common = {"targets": batch.labels, "input_lengths": n_frames, "target_lengths": batch.n_labels}
    rnnt = model.loss(
        log_probs=model.joint(encoder_outputs=encoded, decoder_outputs=predicted), **common
    )
    theirs = 0.7 * rnnt + 0.3 * model.ctc_loss(
        log_probs=model.ctc_decoder(encoder_output=encoded), **common
    )

    torch.testing.assert_close(ours.total, theirs)
    found, expected = (
        torch.autograd.grad(loss, list(model.parameters())) for loss in (ours.total, theirs)
    )
    found, expected = (torch.cat([g.flatten() for g in grads]) for grads in (found, expected))
    assert (found - expected).norm() < 1e-4 * expected.norm()


def test_the_default_skipping_changes_the_gradient_very_little():
    inputs, targets = problem([125, 90], [35, 20], width=32, n_tokens=200, scale=0.3)

    def gradient(min_occupancy):
        loss = rnnt_loss(*inputs, *targets, min_occupancy=min_occupancy).sum()
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, inputs)])

    exact, default = gradient(0), gradient(load_experiment("pretrain").optim.min_occupancy)
    assert 0 < (default - exact).norm() < 5e-3 * exact.norm()  # about bfloat16's rounding
