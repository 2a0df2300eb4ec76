"""Whisper, through transformers: Japanese, greedy, and with no temperature fallback."""

import math
from collections.abc import Sequence
from itertools import batched
from typing import Any

import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor
from transformers.utils import logging as transformers_logging

from nemo_ext.audio import SAMPLE_RATE, Samples
from nemo_ext.engine.device import has_fast_bf16
from nemo_ext.errors import InputError, first_line
from nemo_ext.scoring.system import Condition, System

# Whisper can repeat a phrase until its window is full. Fast speech is about 10 tokens a second.
_TOKENS_PER_SECOND = 15
_SPARE_TOKENS = 16
_N_PROMPT_TOKENS = 4
# Every clip is padded to 30 s, so memory goes by the number of clips and not by their length.
_MAX_CLIPS = {"cpu": 8, "cuda": 32}


class WhisperSystem(System):
    runtime = "transformers"

    def __init__(self, model: str, device: torch.device) -> None:
        transformers_logging.set_verbosity_error()
        transformers_logging.disable_progress_bar()
        dtype = torch.bfloat16 if has_fast_bf16(device) else torch.float32
        try:
            self._processor = WhisperProcessor.from_pretrained(model, trust_remote_code=False)
            # Left to its config, a model could name an attention kernel to fetch and run.
            network = WhisperForConditionalGeneration.from_pretrained(
                model, dtype=dtype, attn_implementation="sdpa", weights_only=True
            )
        except Exception as error:  # the hub client, safetensors and json share no error type
            raise InputError(
                f"{model}: cannot be loaded as Whisper ({first_line(error)})"
            ) from None
        if "<|ja|>" not in getattr(network.generation_config, "lang_to_id", {}):
            raise InputError(f"{model}: this Whisper model does not list Japanese")
        self._network, self.device = network.to(device).eval(), device
        self.precision = str(dtype).removeprefix("torch.")
        self.conditions = [Condition("attention", None)]

    def _transcribe(
        self, clips: Sequence[Samples], conditions: Sequence[Condition]
    ) -> dict[Condition, list[str]]:
        window = self._processor.feature_extractor.n_samples
        short = [n for n, clip in enumerate(clips) if len(clip) <= window]
        tokens: dict[int, list[int]] = {}
        for rows in batched(short, _MAX_CLIPS[self.device.type]):
            found = self._generate([clips[n] for n in rows], is_long=False)
            tokens.update(zip(rows, found, strict=True))
        for n in set(range(len(clips))) - set(short):
            [tokens[n]] = self._generate([clips[n]], is_long=True)
        spell = self._processor.tokenizer.decode
        return {conditions[0]: [spell(tokens[n]).strip() for n in range(len(clips))]}

    @torch.inference_mode()
    def _generate(self, clips: list[Samples], is_long: bool) -> list[list[int]]:
        """Text tokens. A long clip is taken window by window, each from the last timestamp."""
        padding: dict[str, Any] = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = self._processor.feature_extractor(
            clips,
            sampling_rate=SAMPLE_RATE,
            return_tensors="pt",
            return_attention_mask=True,
            **padding,
        )
        limits = [
            _SPARE_TOKENS + math.ceil(len(clip) / SAMPLE_RATE * _TOKENS_PER_SECOND)
            for clip in clips
        ]
        room = self._network.config.max_target_positions - _N_PROMPT_TOKENS
        generated = self._network.generate(
            inputs.input_features.to(self.device, self._network.dtype),
            attention_mask=inputs.attention_mask.to(self.device),
            language="ja",
            task="transcribe",
            num_beams=1,
            return_timestamps=is_long,
            force_unique_generate_call=not is_long,
            max_new_tokens=min(room, max(limits)),
        )
        # Special tokens and timestamps are numbered from the end-of-text token up. Each clip
        # keeps to its own limit, so that its text does not depend on the rest of the batch.
        end = self._processor.tokenizer.eos_token_id
        return [
            [token for token in row if token < end][:limit]
            for row, limit in zip(generated.tolist(), limits, strict=True)
        ]
