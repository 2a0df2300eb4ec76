"""What a CTC head hears in a recording of any length, in about 100 bytes a frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from nemo_ext.audio import Samples
from nemo_ext.errors import InputError
from nemo_ext.text.normalize import normalize_for_training

BLANK = 0
UNKNOWN = -1  # stands for text that the model cannot write, and is never heard

# No label scores lower, so that one misheard word has a bounded cost.
FLOOR = -5.0
_N_BEST = 12

# Whole 1.12 s chunks, so that a streaming model's chunks fall alike in every window.
_HOP_SECONDS = 17.92
_CONTEXT_SECONDS = 3.36  # on each side, heard and then discarded


@dataclass(frozen=True)
class Emissions:
    """Each frame's likeliest labels, best first."""

    labels: NDArray[np.int32]  # (frames, n best)
    scores: NDArray[np.float32]  # log-probability, less the frame's best

    @classmethod
    def from_probabilities(cls, probabilities: torch.Tensor) -> Self:
        best, labels = probabilities.topk(min(_N_BEST, probabilities.shape[1]))
        scores = (best / best[:, :1]).log().clamp(min=FLOOR)
        return cls(labels.int().cpu().numpy(), scores.cpu().numpy())

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def spikes(self) -> NDArray[np.intp]:
        """The frames at which greedy decoding emits a label."""
        best = self.labels[:, 0]
        return np.flatnonzero((best != BLANK) & (np.diff(best, prepend=BLANK) != 0))

    def dense(self, frames: range, labels: Sequence[int]) -> NDArray[np.float32]:
        """Scores of shape (frames, labels)."""
        rows = slice(frames.start, frames.stop)
        is_wanted = self.labels[rows, :, None] == np.asarray(labels)
        return np.where(is_wanted, self.scores[rows, :, None], np.float32(FLOOR)).max(axis=1)


class CtcModel:
    """A NeMo model's CTC head, over labels that ignore case, spaces and punctuation.

    Transcribers and models disagree about all three, and none of them takes time to say.
    """

    def __init__(self, model: Any, name: str) -> None:
        self._model = model
        self._is_hybrid = hasattr(model, "ctc_decoder")
        head = model.ctc_decoder if self._is_hybrid else getattr(model, "decoder", None)
        if head is None or not hasattr(head, "num_classes_with_blank"):
            raise InputError(f"{name}: alignment needs a CTC head; {type(model).__name__} has none")
        self._by_spelling = {"": BLANK}
        self._by_token = [
            self._by_spelling.setdefault(_spelling(piece), len(self._by_spelling))
            for piece in [*head.vocabulary, ""]  # NeMo's blank comes last
        ]
        self.sample_rate: int = model.cfg.preprocessor.sample_rate
        # Measured, as each kind of encoder states its stride in another way.
        n_samples = round(2.56 * self.sample_rate)
        short, long = (self._probabilities(np.zeros(n * n_samples, np.float32)) for n in (1, 2))
        self._frame_samples = round(n_samples / (len(long) - len(short)))
        self.frame_seconds = self._frame_samples / self.sample_rate

    def encode(self, line: str) -> list[int]:
        text = normalize_for_training(line, keep_punctuation=False)
        if tokenizer := getattr(self._model, "tokenizer", None):
            labels = [
                UNKNOWN if token == tokenizer.unk_id else self._by_token[token]
                for token in tokenizer.text_to_ids(text)
            ]
        else:
            labels = [self._by_spelling.get(_spelling(character), UNKNOWN) for character in text]
        return [label for label in labels if label != BLANK]

    def listen(self, blocks: Iterable[Samples]) -> Emissions:
        hop, context = (round(s / self.frame_seconds) for s in (_HOP_SECONDS, _CONTEXT_SECONDS))
        size = self._frame_samples
        parts = []
        for samples, kept in windows(blocks, hop * size, context * size):
            frames = slice(kept.start // size, -(-kept.stop // size))
            # The front end needs a few frames, however short the recording is.
            samples = np.pad(samples, (0, max(0, 4 * size - len(samples))))
            parts.append(Emissions.from_probabilities(self._probabilities(samples)[frames]))
        return Emissions(
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    @torch.inference_mode()
    def _probabilities(self, samples: Samples) -> torch.Tensor:
        """Of shape (frames, labels)."""
        device = self._model.device
        output, n_frames, *_ = self._model(
            input_signal=torch.from_numpy(samples)[None].to(device),
            input_signal_length=torch.tensor([len(samples)], device=device),
        )
        if self._is_hybrid:
            output = self._model.ctc_decoder(encoder_output=output)
        by_token = output[0, : n_frames[0]].float().exp()
        by_label = by_token.new_zeros(len(by_token), len(self._by_spelling))
        return by_label.index_add_(1, torch.tensor(self._by_token, device=device), by_token)


def windows(blocks: Iterable[Samples], hop: int, context: int) -> Iterator[tuple[Samples, range]]:
    """Overlapping windows, each with the part of it to keep. The kept parts tile the stream."""
    buffer, start = np.empty(0, np.float32), 0
    for block in blocks:
        buffer = np.concatenate([buffer, block])
        while len(buffer) > start + hop + context:
            yield buffer[: start + hop + context], range(start, start + hop)
            buffer, start = buffer[start + hop - context :], context
    yield buffer, range(start, len(buffer))


def _spelling(piece: str) -> str:
    return "".join(filter(str.isalnum, piece)).lower()
