"""Transcribe the test sets under every condition, and save the hypotheses and the speed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched

from nemo_ext import settings
from nemo_ext.audio import AudioError, Samples
from nemo_ext.console import Progress, log
from nemo_ext.corpora.cuts import Clip, load_clips
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint
from nemo_ext.parallel import batched_by_length
from nemo_ext.scoring.hypotheses import HypothesisStore, TestSet, texts_of
from nemo_ext.scoring.speed import draw_sample, measure_speed, setup_of
from nemo_ext.scoring.system import Condition, System
from nemo_ext.scoring.systems import identify_latest, load_system

_CLIPS_IN_MEMORY = 1000


def decode_test_sets(
    config: settings.Evaluate, test_sets: Mapping[str, Sequence[Clip]], store: HypothesisStore
) -> list[TestSet]:
    """Decode what `store` lacks for this model and these clips."""
    system, model = load_system(config.model, config.device), identify_latest(config.model)
    conditions = _chosen_conditions(system, config)

    def inputs_of(clips: Sequence[Clip]) -> str:
        return fingerprint(model, [(clip.checksum, clip.utterance) for clip in clips])

    saved = []
    for name, clips in test_sets.items():
        test_set, inputs = TestSet.of(name, clips, conditions), inputs_of(clips)
        if not store.holds(name, inputs, conditions):
            title = f"Evaluating {name}"
            texts = decode_clips(system, title, clips, conditions, config.batch_seconds)
            store.save(name, inputs, texts_of(clips), texts, test_set.summary())
        saved.append(test_set)

    sample = draw_sample([c for clips in test_sets.values() for c in clips], config.batch_seconds)
    setup = setup_of(system, config.batch_seconds)
    inputs = fingerprint(inputs_of(sample), conditions, setup)
    if store.speed(inputs) is None:
        audio = [samples for _, samples in _load(sample)]
        timings = measure_speed(system, audio, conditions, config.batch_seconds)
        store.save_speed(inputs, {**setup, "timings": timings})
    return saved


def _chosen_conditions(system: System, config: settings.Evaluate) -> list[Condition]:
    offered = list(dict.fromkeys(condition.decoder for condition in system.conditions))
    # `rnnt` stands for a model's autoregressive decoder, be it TDT or attention.
    decoders = [d for kind in config.decoders for d in offered if (d == "ctc") == (kind == "ctc")]
    if not decoders:
        raise InputError(f"evaluate.decoders: {config.model} has only {', '.join(offered)}")
    lookaheads = list(dict.fromkeys(condition.lookahead_ms for condition in system.conditions))
    if config.lookaheads_ms and lookaheads == [None]:
        log.warning(f"{config.model} does not stream, so evaluate.lookaheads_ms does not apply")
    elif config.lookaheads_ms:
        if lacking := [ms for ms in config.lookaheads_ms if ms not in lookaheads]:
            has = ", ".join(map(str, lookaheads))
            raise InputError(f"the model has no look-ahead of {lacking[0]} ms; it has {has}")
        lookaheads = list(config.lookaheads_ms)
    return list(dict.fromkeys(Condition(decoder, ms) for decoder in decoders for ms in lookaheads))


def decode_clips(
    system: System,
    title: str,
    clips: Sequence[Clip],
    conditions: Sequence[Condition],
    batch_seconds: float,
) -> dict[Condition, dict[str, str]]:
    texts: dict[Condition, dict[str, str]] = {condition: {} for condition in conditions}
    for ids, audio in audio_batches(title, clips, batch_seconds):
        for condition, found in system.transcribe(audio, conditions).items():
            texts[condition].update(zip(ids, found, strict=True))
    return texts


def audio_batches(
    title: str, clips: Sequence[Clip], batch_seconds: float
) -> Iterator[tuple[list[str], list[Samples]]]:
    """The ids and samples of clips of like length, under a progress bar."""
    with Progress(title, len(clips)) as progress:
        for group in batched(_load(clips), _CLIPS_IN_MEMORY):
            for batch in batched_by_length(group, lambda pair: pair[0].seconds, batch_seconds):
                yield [clip.utterance.id for clip, _ in batch], [samples for _, samples in batch]
                progress.advance(len(batch))


def _load(clips: Sequence[Clip]) -> Iterator[tuple[Clip, Samples]]:
    for clip, samples in load_clips(clips):
        if isinstance(samples, AudioError):  # leaving it out would give a CER of another set
            raise InputError(f"a test clip: {samples}. Restore it, or prepare the corpus again.")
        yield clip, samples
