"""The rows of an accent evaluation: what each depends on, and where its morae are kept."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nemo_ext.corpora.cuts import Clip
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint
from nemo_ext.run_folder import RunFolder
from nemo_ext.scoring.hypotheses import HypothesisStore, morae_of
from nemo_ext.scoring.measure import OWN_TEXT, Measure
from nemo_ext.scoring.mler import mora_labels
from nemo_ext.scoring.systems import accent_of
from nemo_ext.scoring.text_sources import TextSource, open_source
from nemo_ext.settings import Decoding, Experiment

if TYPE_CHECKING:
    from nemo_ext.fusion.lexicon import Lexicon


@dataclass(frozen=True)
class MoraRow:
    name: str
    decoding: Decoding
    source: TextSource | None  # None if it takes no text, or that of the model's own TT head
    store: HypothesisStore

    @property
    def is_oracle(self) -> bool:
        return self.decoding.strategy == "oracle"

    @property
    def needs_lexicon(self) -> bool:
        return self.decoding.strategy != "greedy" and not self.decoding.phonetic

    @property
    def measures(self) -> list[Measure]:
        """A phonetic recogniser writes no accent."""
        ignored = Measure("ignored", self.name)
        return [ignored] if self.decoding.phonetic else [ignored, Measure("counted", self.name)]


@dataclass(frozen=True)
class MoraEvaluation:
    experiment: Experiment
    heads: list[str]  # of `evaluate.model`
    own: TextSource | None  # that model, if it has accent heads
    rows: list[MoraRow]
    load_lexicon: Callable[[], Lexicon]

    @classmethod
    def of(cls, experiment: Experiment, lexicon: Callable[[], Lexicon]) -> Self:
        """Refuses what cannot work, before anything slow has run."""
        model, decodings = experiment.evaluate.model, experiment.evaluate.morae
        folder = RunFolder(experiment.paths.run).accent_hypotheses
        # A baseline's experiment has no model of its own.
        is_baseline = decodings and all(d.strategy == "oracle" for d in decodings.values())
        accent = None if is_baseline and not Path(model).expanduser().exists() else accent_of(model)
        heads: list[str] = list(accent.heads) if accent else []
        if not (decodings or "pa" in heads or "tt" in heads):
            raise InputError(f"{model} has no PA or TT head, and evaluate.morae has no rows")
        if not decodings and "pa" in heads:
            decodings = {"greedy": Decoding(strategy="greedy")}
        own = TextSource(model, OWN_TEXT, folder / "own") if heads else None
        sources: dict[str, TextSource] = {}
        rows = []
        for name, decoding in decodings.items():
            if fault := _fault(decoding, model, heads):
                raise InputError(f"evaluate.morae.{name}: {fault}")
            if (text := decoding.text) and text not in sources:
                sources[text] = open_source(text, name, folder / "text", experiment.fusion.tt_beam)
            store = HypothesisStore(folder / "morae" / name)
            rows.append(MoraRow(name, decoding, sources[text] if text else None, store))
        return cls(experiment, heads, own, rows, lexicon)

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.load_lexicon()

    @property
    def own_text(self) -> TextSource | None:
        return self.own if "tt" in self.heads else None

    def holds(self, row: MoraRow, name: str, clips: Sequence[Clip]) -> bool:
        return row.store.holds(name, self._inputs(row, clips), row.measures)

    def save(
        self,
        row: MoraRow,
        name: str,
        clips: Sequence[Clip],
        found: Sequence[Mapping[str, Sequence[str]]],
        **facts: Any,
    ) -> None:
        """`found` has the morae by id for each of the row's measures."""
        texts = {
            measure: {
                id_: " ".join(mora_labels(morae, measure.kind == "ignored"))
                for id_, morae in by_id.items()
            }
            for measure, by_id in zip(row.measures, found, strict=True)
        }
        row.store.save(name, self._inputs(row, clips), morae_of(clips), texts, facts)

    def _inputs(self, row: MoraRow, clips: Sequence[Clip]) -> str:
        """Only what this row uses, so that a new lexicon leaves the greedy row alone."""
        is_fused = row.needs_lexicon and not row.is_oracle
        return fingerprint(
            row.decoding.model_dump(exclude={"text"}),
            morae_of(clips),
            self.own.inputs(clips) if self.own and not row.is_oracle else None,
            row.source.inputs(clips) if row.source else None,
            self._lexicon_inputs if row.needs_lexicon else None,
            self.experiment.fusion.model_dump() if is_fused else None,
        )

    @cached_property
    def _lexicon_inputs(self) -> str:
        """By content, which takes in its source, its rules and the user's dictionary."""
        parts = self.lexicon.words, self.lexicon.accents
        digests = [hashlib.sha256(part.write_to_string()).hexdigest() for part in parts]
        return fingerprint(digests, self.lexicon.unknown_words)


def _fault(decoding: Decoding, model: str, heads: Sequence[str]) -> str | None:
    if decoding.strategy == "oracle":
        return None if decoding.text else "the oracle needs `text`, a model or a folder"
    if decoding.phonetic:
        return "`phonetic` is only for the oracle"
    if "pa" not in heads:
        return f"{decoding.strategy} needs a PA head, which {model} lacks"
    if decoding.strategy == "greedy":
        return "greedy decoding takes no `text`" if decoding.text else None
    if not decoding.text and "tt" not in heads:
        return f"{decoding.strategy} needs `text`, since {model} has no TT head"
    return None
