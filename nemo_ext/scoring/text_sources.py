"""Text for fusion and for the oracle, from outside the model that is being evaluated.

Each source is decoded once, and kept in the run's folder under a fingerprint of its model.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nemo_ext import settings
from nemo_ext.corpora.cuts import Clip
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.scoring.evaluate import audio_batches, decode_clips
from nemo_ext.scoring.hypotheses import HypothesisStore, texts_of
from nemo_ext.scoring.measure import Measure
from nemo_ext.scoring.pruned_posteriors import PrunedPosteriors
from nemo_ext.scoring.systems import accent_of, describe_model, identify_latest, load_system
from nemo_ext.scoring.transcripts import read_transcripts

TestSets = Mapping[str, Sequence[Clip]]


class TextSource:
    """One transcript for each clip, from Whisper or a NeMo model."""

    def __init__(self, model: str, first_row: str, folder: Path) -> None:
        self.model, self.measure = model, Measure("text", first_row)
        self.description: dict[str, Any] = describe_model(model)
        self._identity = self.description["sha256"] or identify_latest(model)
        self.store = HypothesisStore(folder / fingerprint(self._identity))

    def inputs(self, clips: Sequence[Clip]) -> str:
        """Without the mora labels, so that correcting them does not run Whisper again."""
        said = [(c.checksum, c.seconds, c.utterance) for c in clips]
        parts = [
            (checksum, s, u.id, u.audio, u.start, u.channel, u.text) for checksum, s, u in said
        ]
        return fingerprint(self._identity, parts)

    def update(self, test_sets: TestSets, config: settings.Evaluate) -> None:
        if stale := {name: c for name, c in test_sets.items() if not self.holds(name, c)}:
            self._decode(stale, config)

    def holds(self, name: str, clips: Sequence[Clip]) -> bool:
        return self.store.holds(name, self.inputs(clips), [self.measure])

    def save(self, name: str, clips: Sequence[Clip], texts: Mapping[str, str]) -> None:
        self.store.save(name, self.inputs(clips), texts_of(clips), {self.measure: texts})

    def texts(self, name: str) -> dict[str, str]:
        return self.store.hypotheses(name, self.measure)

    def evidence(self, name: str) -> Mapping[str, Posterior | str]:
        """What fusion gets."""
        return self.texts(name)

    def _decode(self, test_sets: TestSets, config: settings.Evaluate) -> None:
        system = load_system(self.model, config.device)
        default = system.conditions[0]
        for name, clips in test_sets.items():
            title = f"Transcribing {name} for {self.measure.name}"
            found = decode_clips(system, title, clips, [default], config.batch_seconds)
            self.save(name, clips, found[default])


class FolderSource(TextSource):
    """Another tool's transcripts, as <test set>.tsv. They may cover more clips than are scored."""

    def _decode(self, test_sets: TestSets, config: settings.Evaluate) -> None:
        for name, clips in test_sets.items():
            path = Path(self.model).expanduser() / f"{name}.tsv"
            if not path.exists():
                raise InputError(f"{path} does not exist; it should hold id<TAB>text for {name}")
            found = read_transcripts(path)
            if missing := [id_ for id_ in texts_of(clips) if id_ not in found]:
                raise InputError(
                    f"{path} lacks {len(missing)} of the ids in {name}, such as '{missing[0]}'"
                )
            self.save(name, clips, found)


class HeadSource(TextSource):
    """Another accent model's TT head, which gives fusion a lattice and not only its best path."""

    def __init__(self, model: str, first_row: str, folder: Path, beam: float) -> None:
        super().__init__(model, first_row, folder)
        self._beam = beam

    def inputs(self, clips: Sequence[Clip]) -> str:
        return fingerprint(super().inputs(clips), self._beam)

    def holds(self, name: str, clips: Sequence[Clip]) -> bool:
        return super().holds(name, clips) and self._posteriors(name).exists()

    def evidence(self, name: str) -> Mapping[str, Posterior | str]:
        return PrunedPosteriors.read(self._posteriors(name))

    def _posteriors(self, name: str) -> Path:
        return self.store.folder / name / "posteriors.npz"

    def _decode(self, test_sets: TestSets, config: settings.Evaluate) -> None:
        from nemo_ext.scoring.hearing import open_hearer

        hear = open_hearer(self.model, config.device)
        for name, clips in test_sets.items():
            title = f"Transcribing {name} for {self.measure.name}"
            texts, posteriors = {}, PrunedPosteriors()
            for ids, audio in audio_batches(title, clips, config.batch_seconds):
                for id_, hearing in zip(ids, hear(audio), strict=True):
                    assert hearing.tt
                    texts[id_] = "".join(hearing.tt.greedy())
                    posteriors.add(id_, hearing.tt, self._beam)
            # Until both are written, the old posteriors must not pass for the new.
            self._posteriors(name).unlink(missing_ok=True)
            self.save(name, clips, texts)
            posteriors.write(self._posteriors(name))


def open_source(text: str, first_row: str, folder: Path, beam: float) -> TextSource:
    """`beam` is that of fusion's TT lattice."""
    path = Path(text).expanduser()
    if path.is_dir() and not (any(path.glob("*.nemo")) or (path / "config.json").exists()):
        return FolderSource(text, first_row, folder)
    if not (accent := accent_of(text)):
        return TextSource(text, first_row, folder)
    if "tt" not in accent.heads:
        raise InputError(f"evaluate.morae.{first_row}.text: {text} has no TT head")
    return HeadSource(text, first_row, folder, beam)
