"""Frozen encoders come from transformers, by hub name or from a folder."""

from pathlib import Path
from typing import Any

from transformers import AutoConfig
from transformers.utils import logging as transformers_logging

from nemo_ext.errors import InputError, first_line


def from_pretrained(kind: Any, name: str) -> Any:
    """Only from safetensors: a model's file may name any repository as its encoder."""
    config = pretrained_config(name, kind.config_class.model_type)
    try:
        # Left to its config, an encoder could name an attention kernel to fetch and run.
        return kind.from_pretrained(
            _expanded(name), config=config, attn_implementation="sdpa", use_safetensors=True
        )
    except Exception as error:  # the hub client, safetensors and json share no error type
        raise _unloadable(name, error) from None


def pretrained_config(name: str, model_type: str) -> Any:
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(_expanded(name), trust_remote_code=False)
    except Exception as error:
        raise _unloadable(name, error) from None
    if config.model_type != model_type:
        raise InputError(f"the encoder {name} is a {config.model_type} model, not {model_type}")
    return config


def _expanded(name: str) -> str:
    return str(Path(name).expanduser())


def _unloadable(name: str, error: Exception) -> InputError:
    return InputError(f"the encoder {name} cannot be loaded ({first_line(error)})")
