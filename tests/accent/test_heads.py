from dataclasses import replace

import pytest
import torch

from nemo_ext.accent.losses import NO_LABEL, Targets, accent_losses
from nemo_ext.accent.network import AccentNetwork
from nemo_ext.accent.spec import AccentSpec, Trunk
from nemo_ext.errors import InputError
from nemo_ext.fusion.options import Pruning

WEIGHTS = {"pa": 0.3, "tt": 0.6, "fo": 0.1}
SPEC = AccentSpec(
    encoder="fastconformer",
    pretrained=None,
    encoder_width=8,
    trunk=Trunk("conv", 16, 2, 32, 0.0, kernel=3, n_heads=2, window_frames=5),
    heads=("pa", "tt", "fo"),
    factorised=True,
    morae=("ア", "メ"),
    characters=("雨", "飴"),
    strategy="greedy",
    pruning=Pruning(),
)


def losses(pa_rows, pa_lengths, n_frames=(6, 6)):
    torch.manual_seed(0)
    network = AccentNetwork(SPEC)
    targets = {
        "pa": Targets(torch.tensor(pa_rows), torch.tensor(pa_lengths)),
        "tt": Targets(torch.tensor([[0], [1]]), torch.tensor([1, 1])),
        "fo": Targets(torch.ones(2, 6).long(), torch.tensor([6, 6])),
    }
    scores, _ = network(torch.randn(2, 3, 8))
    found = accent_losses(scores, torch.tensor(n_frames), targets, WEIGHTS)
    found["loss"].backward()
    return found, network


def test_the_loss_is_the_weighted_sum_of_three():
    found, _ = losses([[2, 1], [0, 1]], [2, 2])
    parts = [found[f"{head}_loss"].item() for head in WEIGHTS]
    assert min(parts) > 0
    assert found["loss"].item() == pytest.approx(0.3 * parts[0] + 0.6 * parts[1] + 0.1 * parts[2])


def test_clips_without_accent_labels_train_only_tt_and_fo():
    found, network = losses([[0], [0]], [NO_LABEL, NO_LABEL])
    assert (found["pa_loss"], found["too_long_for_pa"]) == (0, 0)
    assert all(parameter.grad is not None for parameter in network.parameters())
    moved = {name: bool(layer.weight.grad.any()) for name, layer in network.heads.layers.items()}
    assert moved == {"pa": False, "tt": True, "fo": True}


def test_a_target_too_long_for_its_frames_is_counted_and_spoils_nothing():
    found, network = losses([[0, 0, 0], [0, 1, 0]], [3, 3], n_frames=(4, 4))
    alone, _ = losses([[0, 0, 0], [0, 1, 0]], [NO_LABEL, 3], n_frames=(4, 4))
    assert (found["too_long_for_pa"], found["too_long_for_tt"]) == (1, 0)
    assert found["pa_loss"] == alone["pa_loss"] > 0
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@pytest.mark.parametrize("factorised", [True, False])
@pytest.mark.parametrize("kind", ["conv", "llama"])
def test_chunks_give_what_the_whole_gives_at_40_ms(kind, factorised):
    spec = replace(
        SPEC,
        trunk=replace(SPEC.trunk, kind=kind, lookahead=int(kind == "conv")),
        factorised=factorised,
    )
    network, frames = AccentNetwork(spec).eval(), torch.randn(1, 11, 8)
    whole, _ = network(frames)
    state, parts = network.trunk.empty_state(), []
    for chunk in frames.split([1, 4, 1, 5], 1):
        scores, state = network(chunk, state)
        parts.append(scores["pa"])
    assert whole["pa"].shape == (1, 22, 5)
    torch.testing.assert_close(whole["pa"].exp().sum(2), torch.ones(1, 22))
    torch.testing.assert_close(torch.cat(parts, 1), whole["pa"])


def test_the_stored_section_has_a_version():
    section = SPEC.as_section()
    assert AccentSpec.of({"accent": section}) == SPEC
    with pytest.raises(InputError, match="format version 2"):
        AccentSpec.of({"accent": section | {"format_version": 2}})
    with pytest.raises(InputError, match="damaged"):
        AccentSpec.of({"accent": section | {"trunk": {}}})


def test_a_label_whose_accents_are_not_trusted_teaches_only_its_morae():
    def loss(row, is_ignored):
        torch.manual_seed(0)
        network = AccentNetwork(SPEC)
        targets = Targets(torch.tensor([row]), torch.tensor([2]), torch.tensor([is_ignored]))
        scores = {"pa": network(torch.randn(1, 3, 8))[0]["pa"]}
        found = accent_losses(scores, torch.tensor([6]), {"pa": targets}, WEIGHTS)["pa_loss"]
        found.backward()
        return found.item(), network.heads.nucleus.weight.grad.abs().max().item()

    (first, pull), (second, _) = loss([2, 1], True), loss([0, 1], True)
    assert first == second < loss([0, 1], False)[0]
    assert pull < 1e-5 < loss([2, 1], False)[1]


@pytest.mark.parametrize("beam", ["wide", None, 0, -1, float("nan"), 10**400], ids=range(6))
def test_a_stored_beam_must_be_a_positive_number(beam):
    section = SPEC.as_section()
    section["decoding"]["tt_beam"] = beam
    with pytest.raises(InputError, match="damaged"):
        AccentSpec.of({"accent": section})
