"""Transcribe the test sets at every look-ahead, and save the hypotheses."""

from collections.abc import Iterator, Mapping, Sequence

from nemo_ext import settings
from nemo_ext.audio import AudioError, Samples
from nemo_ext.console import Progress
from nemo_ext.corpora.cuts import Clip, load_clips
from nemo_ext.engine.checkpoint import locate
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.errors import InputError
from nemo_ext.files import fingerprint, sha256
from nemo_ext.parallel import batched, batched_by_length
from nemo_ext.scoring.hypotheses import Condition, HypothesisStore, TestSet

_CLIPS_IN_MEMORY = 1000


def decode_test_sets(
    config: settings.Evaluate, test_sets: Mapping[str, Sequence[Clip]], store: HypothesisStore
) -> list[TestSet]:
    """Decode what `store` lacks for this model and these clips."""
    recognizer = Recognizer.load(config.model, config.device)
    lookaheads = config.lookaheads_ms or recognizer.spec.lookaheads_ms
    for lookahead_ms in lookaheads:
        recognizer.spec.context(lookahead_ms)
    conditions = [Condition(decoder, ms) for decoder in config.decoders for ms in lookaheads]
    model_checksum = sha256(locate(config.model))

    saved = []
    for name, clips in test_sets.items():
        test_set = TestSet.of(name, clips, conditions)
        inputs = fingerprint(model_checksum, [(clip.checksum, clip.utterance) for clip in clips])
        if not store.holds(test_set, inputs):
            store.save(
                test_set, inputs, clips, _decode(recognizer, name, clips, lookaheads, config)
            )
        saved.append(test_set)
    return saved


def _decode(
    recognizer: Recognizer,
    name: str,
    clips: Sequence[Clip],
    lookaheads: Sequence[int],
    config: settings.Evaluate,
) -> dict[Condition, dict[str, str]]:
    texts: dict[Condition, dict[str, str]] = {}
    with Progress(f"Evaluating {name}", len(clips)) as progress:
        for batch in _batches(name, clips, config.batch_seconds):
            for lookahead_ms in lookaheads:
                decoded = recognizer.decode_batch(
                    [s for _, s in batch], lookahead_ms, config.decoders
                )
                for decoder, tokens in decoded.items():
                    ids = (clip.utterance.id for clip, _ in batch)
                    found = zip(ids, map(recognizer.vocabulary.decode, tokens), strict=True)
                    texts.setdefault(Condition(decoder, lookahead_ms), {}).update(found)
            progress.advance(len(batch))
    return texts


def _batches(
    name: str, clips: Sequence[Clip], seconds: float
) -> Iterator[list[tuple[Clip, Samples]]]:
    for group in batched(load_clips(clips), _CLIPS_IN_MEMORY):
        loaded = []
        for clip, samples in group:
            if isinstance(samples, AudioError):  # leaving it out would give a CER of another set
                raise InputError(
                    f"test set {name}: {samples}. Restore it, or prepare the corpus again."
                )
            loaded.append((clip, samples))
        yield from batched_by_length(loaded, lambda pair: pair[0].seconds, seconds)
