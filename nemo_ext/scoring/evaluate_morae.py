"""Decode the test sets' morae in every way that `evaluate.morae` names, and report their MLER."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from nemo_ext.audio import Samples
from nemo_ext.console import log, track
from nemo_ext.corpora.cuts import Clip
from nemo_ext.curation.datasets import Datasets
from nemo_ext.fusion.posterior import Hearing
from nemo_ext.scoring.accent_report import summarize_set, write_accent_report
from nemo_ext.scoring.evaluate import audio_batches
from nemo_ext.scoring.hypotheses import labelled
from nemo_ext.scoring.mora_rows import MoraEvaluation, MoraRow
from nemo_ext.scoring.text_sources import TestSets
from nemo_ext.settings import Experiment

if TYPE_CHECKING:
    from nemo_ext.fusion.lexicon import Lexicon


def evaluate_morae(
    experiment: Experiment,
    datasets: Datasets,
    lexicon: Callable[[], Lexicon],
    unfinished_at: str | None = None,
) -> None:
    """Decode what the run's folder lacks, and write accent.json and accent.html."""
    evaluation = MoraEvaluation.of(experiment, lexicon)
    whole = datasets.test()
    if not (experiment.accent or experiment.evaluate.morae):  # its sets were chosen for their text
        if lacking := [name for name, clips in whole.items() if not labelled(clips)]:
            log.info(f"The accent heads are not scored on {', '.join(lacking)}: no clip has morae")
        whole = {name: clips for name, clips in whole.items() if name not in lacking}
        if not whole:
            return
    summaries = {name: summarize_set(experiment, name, clips) for name, clips in whole.items()}
    test_sets = {name: labelled(clips) for name, clips in whole.items()}
    if any(row.needs_lexicon for row in evaluation.rows):
        _ = evaluation.lexicon  # a fault in it should not wait for hours of Whisper
    # One after another, so that only one model is in memory.
    for row in evaluation.rows:
        if row.source:
            row.source.update(test_sets, experiment.evaluate)
        if row.is_oracle:
            for name, clips in test_sets.items():
                if not evaluation.holds(row, name, clips):
                    _consult_oracle(evaluation, row, name, clips)
    _decode_with_model(evaluation, test_sets)
    write_accent_report(evaluation, summaries, unfinished_at)


def _consult_oracle(
    evaluation: MoraEvaluation, row: MoraRow, name: str, clips: Sequence[Clip]
) -> None:
    from nemo_ext.fusion.oracle import closest_phonetic, closest_reading

    assert row.source
    texts = row.source.texts(name)
    # The closest reading is another when accent counts, so each measure has its own search.
    found: list[dict[str, list[str]]] = [{} for _ in row.measures]
    for clip in track(clips, f"Reading {name} for {row.name}", len(clips)):
        id_, said = clip.utterance.id, clip.utterance.custom["morae"]
        for measure, morae in zip(row.measures, found, strict=True):
            morae[id_] = (
                closest_phonetic(texts[id_], said)
                if row.decoding.phonetic
                else closest_reading(
                    texts[id_], said, evaluation.lexicon, measure.kind == "ignored"
                )
            )
    evaluation.save(row, name, clips, found)


def _decode_with_model(evaluation: MoraEvaluation, test_sets: TestSets) -> None:
    config, own, hear = evaluation.experiment.evaluate, evaluation.own_text, None
    for name, clips in test_sets.items():
        rows = [r for r in evaluation.rows if not (r.is_oracle or evaluation.holds(r, name, clips))]
        if rows or (own and not own.holds(name, clips)):
            from nemo_ext.scoring.hearing import open_hearer

            hear = hear or open_hearer(config.model, config.device)
            _decode_set(evaluation, hear, rows, name, clips)


def _decode_set(
    evaluation: MoraEvaluation,
    hear: Callable[[Sequence[Samples]], list[Hearing]],
    rows: Sequence[MoraRow],
    name: str,
    clips: Sequence[Clip],
) -> None:
    """One pass of the model serves every row."""
    decoders, texts = [_RowDecoder(evaluation, row, name) for row in rows], {}
    batch_seconds = evaluation.experiment.evaluate.batch_seconds
    for ids, audio in audio_batches(f"Evaluating the morae of {name}", clips, batch_seconds):
        for id_, hearing in zip(ids, hear(audio), strict=True):
            if hearing.tt:
                texts[id_] = "".join(hearing.tt.greedy())
            for decoder in decoders:
                decoder.add(id_, hearing)
    if evaluation.own_text:
        evaluation.own_text.save(name, clips, texts)
    for row, decoder in zip(rows, decoders, strict=True):
        evaluation.save(row, name, clips, [decoder.morae] * 2, outcomes=decoder.outcomes)


class _RowDecoder:
    def __init__(self, evaluation: MoraEvaluation, row: MoraRow, name: str) -> None:
        from nemo_ext.fusion.decoder import MoraDecoder

        assert row.decoding.strategy != "oracle"
        lexicon = evaluation.lexicon if row.needs_lexicon else None
        pruning = evaluation.experiment.fusion.pruning
        self._decoder = MoraDecoder(row.decoding.strategy, lexicon, pruning)
        self._evidence = row.source.evidence(name) if row.source else None
        self.morae: dict[str, Sequence[str]] = {}
        self.outcomes = Counter[str]()

    def add(self, id_: str, hearing: Hearing) -> None:
        assert hearing.pa
        text = hearing.tt if self._evidence is None else self._evidence[id_]
        decoded = self._decoder.decode(hearing.pa, text)
        self.morae[id_] = decoded.morae
        self.outcomes[decoded.outcome] += 1
