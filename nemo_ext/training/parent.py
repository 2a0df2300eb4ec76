"""The model that a run fine-tunes: its architecture, tokenizer and training history."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from omegaconf import OmegaConf
from pydantic import BaseModel, Field, ValidationError

from nemo_ext.config import default_model, flatten
from nemo_ext.engine.checkpoint import locate, public_name, read_config, read_tokenizer
from nemo_ext.engine.spec import ModelSpec
from nemo_ext.errors import InputError, naming
from nemo_ext.files import sha256
from nemo_ext.models.vetting import refuse_code, vetted, vetted_vocabulary
from nemo_ext.run_folder import RunFolder
from nemo_ext.text.vocabulary import Vocabulary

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
LINEAGE_KEY = "kikitori_lineage"  # in a .nemo file's config, where stock NeMo ignores it


class _Run(BaseModel):
    """One training in a model's history."""

    name: str
    corpora: list[str] | None  # None for a model that kikitori did not train
    sha256: str | None = None


class _Lineage(BaseModel):
    runs: Annotated[list[_Run], Field(min_length=1)]


@dataclass(frozen=True)
class ParentModel:
    path: Path
    sha256: str
    config: dict[str, Any]  # its architecture alone
    lineage: list[dict[str, Any]]  # oldest first, and itself last
    vocabulary: Vocabulary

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
        stored, checksum = read_config(path), sha256(path)
        unknown = {"runs": [{"name": public_name(model), "corpora": None}]}
        with naming(model):
            ModelSpec.from_nemo(stored)
            config = vetted(stored, path.stat().st_size)
            try:
                lineage = _Lineage.model_validate(stored.get(LINEAGE_KEY, unknown))
            except ValidationError:
                raise InputError(f"its {LINEAGE_KEY} is damaged") from None
            lineage.runs[-1].sha256 = checksum
            refuse_code(runs := lineage.model_dump()["runs"])
        tokenizer = read_tokenizer(path)
        with naming(model):
            return cls(path, checksum, config, runs, vetted_vocabulary(tokenizer))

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
        config, ours = OmegaConf.create(self.config), OmegaConf.create(wanted)
        for key in _TRAINING_KEYS:
            OmegaConf.update(config, key, OmegaConf.select(ours, key), merge=False)
        # Masks suit a number of mel bins: the default's would blank most of a small model's input.
        if masks := wanted["spec_augment"]:
            changed = {k: v for k, v in masks.items() if v != defaults.get(f"spec_augment.{k}")}
            config.spec_augment = inherited = self.config.get("spec_augment")
            if changed:
                config.spec_augment = (inherited or masks) | changed
        config.aux_ctc.decoder.num_classes = -1  # for NeMo to fill in from the tokenizer
        container: Any = OmegaConf.to_container(config)
        return container
