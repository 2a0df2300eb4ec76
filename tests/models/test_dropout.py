import pytest
import torch

from nemo_ext.models.dropout import ThriftyDropout


def test_every_place_is_dropped_at_its_rate_and_the_mean_is_kept():
    torch.manual_seed(0)
    dropout, ones = ThriftyDropout(0.1), torch.ones(50_001, 4)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.1] * 4, abs=0.005)
    assert dropped.mean().item() == pytest.approx(1, abs=0.005)
    assert torch.equal(dropout.eval()(ones), ones)
