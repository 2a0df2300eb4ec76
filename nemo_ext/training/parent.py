"""The model that a run fine-tunes: its architecture, tokenizer and training history."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from omegaconf import OmegaConf

from nemo_ext.config import default_model, flatten
from nemo_ext.engine.checkpoint import locate, public_name, read_config, read_tokenizer
from nemo_ext.engine.spec import ModelSpec
from nemo_ext.errors import InputError, naming
from nemo_ext.files import sha256
from nemo_ext.run_folder import RunFolder

# What the experiment decides even when fine-tuning. The rest of `model` is the parent's.
_TRAINING_KEYS = (
    "aux_ctc.ctc_loss_weight",
    "aux_ctc.decoding",
    "aux_ctc.use_cer",
    "decoder.prednet.dropout",
    "decoding",
    "encoder.att_context_probs",
    "encoder.att_context_size",
    "encoder.dropout",
    "encoder.dropout_att",
    "encoder.dropout_emb",
    "encoder.dropout_pre_encoder",
    "encoder.sync_max_audio_length",
    "joint.jointnet.dropout",
    "loss",
    "preprocessor.dither",
    "spec_augment",
    "use_cer",
)
_PARENTS_OWN_RUN = (
    "accent",
    "optim",
    "target",
    "test_ds",
    "tokenizer",
    "train_ds",
    "validation_ds",
)


@dataclass(frozen=True)
class ParentModel:
    path: Path
    name: str
    sha256: str
    config: dict[str, Any]
    tokenizer: bytes

    @classmethod
    def open(cls, model: str) -> Self:
        try:
            path = locate(model)
        except FileNotFoundError:
            raise InputError(
                f"the model to fine-tune, {model}, does not exist. "
                "Train it first, or set parent.model=..."
            ) from None
        if path == (run := RunFolder(path.parent)).model:
            run.refuse_unfinished(f"Finish it, or copy {path.name} elsewhere to use it as it is.")
        config = read_config(path)
        with naming(model):
            ModelSpec.from_nemo(config)
        return cls(path, public_name(model), sha256(path), config, read_tokenizer(path))

    def model_config(self, wanted: dict[str, Any]) -> dict[str, Any]:
        """The parent's architecture, with the training settings of `wanted`."""
        defaults, actual = dict(flatten(default_model())), dict(flatten(self.config))
        for key, value in flatten(wanted):
            is_free = any(f"{key}.".startswith(f"{free}.") for free in _TRAINING_KEYS)
            if not is_free and value not in (defaults.get(key), actual.get(key)):
                raise InputError(
                    f"model.{key} is {value}, but {self.path} has {actual.get(key)}; "
                    "fine-tuning keeps the parent's architecture"
                )
        kept = {k: v for k, v in deepcopy(self.config).items() if k not in _PARENTS_OWN_RUN}
        config, ours = OmegaConf.create(kept), OmegaConf.create(wanted)
        for key in _TRAINING_KEYS:
            OmegaConf.update(config, key, OmegaConf.select(ours, key), merge=False)
        config.aux_ctc.decoder.num_classes = -1  # for NeMo to fill in from the tokenizer
        container: Any = OmegaConf.to_container(config)
        return container
