"""The pre-trained encoders that accent heads can sit on, by kind."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nemo_ext.accent.spec import Encoder
from nemo_ext.accent.whisper import DETAIL_WIDTH, WhisperFeatures, whisper_width


class _WhisperEncoder(nn.Module):
    def __init__(self, pretrained: str) -> None:
        super().__init__()
        self._features = WhisperFeatures(pretrained, torch.get_num_threads())

    def forward(self, audio: Tensor, lengths: Tensor) -> Tensor:
        clips = (row[:n].cpu().numpy() for row, n in zip(audio, lengths, strict=True))
        frames = [torch.from_numpy(self._features(clip)) for clip in clips]
        return pad_sequence(frames, batch_first=True).to(audio.device)


def load_frozen_encoder(kind: Encoder, pretrained: str | None) -> nn.Module:
    """From (B, samples) and their lengths, to (B, whole frames, width)."""
    if kind == "whisper":
        return _WhisperEncoder(str(pretrained))
    from nemo_ext.accent.mimi import MimiEncoder

    return MimiEncoder(str(pretrained))


def frozen_widths(kind: Encoder, pretrained: str | None) -> tuple[int, int]:
    """Of the encoder's own values, and of those after them. Needs only its configuration."""
    if kind == "whisper":
        return whisper_width(str(pretrained)), DETAIL_WIDTH
    from nemo_ext.accent.pretrained import pretrained_config

    return pretrained_config(str(pretrained), kind).encoder_config.hidden_size, 0
