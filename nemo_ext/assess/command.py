"""The `assess` command's work: check everything, then assess each clip and write the results."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nemo_ext.assess.class_list import Clip, checked, read_class_list
from nemo_ext.assess.expected import expect
from nemo_ext.assess.output import Outcome, render, summary
from nemo_ext.audio import AudioError
from nemo_ext.console import describe, log, track
from nemo_ext.errors import InputError
from nemo_ext.files import require_new, result_writer

_STYLES = {".txt": "text", ".json": "json", ".jsonl": "json", ".csv": "csv"}


def style_of(style: str | None, output: Path | None) -> str:
    if output is None:
        return style or "text"
    require_new(output)
    by_suffix = _STYLES.get(output.suffix.lower())
    if by_suffix is None:
        raise InputError(f"{output}: --output takes a name that ends in {', '.join(_STYLES)}")
    if style not in (None, by_suffix):
        raise InputError(f"--format {style} disagrees with the name {output}; leave --format out")
    return by_suffix


def clips_of(
    paths: Sequence[Path],
    class_list: Path | None,
    encoding: str | None,
    text: str | None,
    reading: str | None,
) -> list[Clip]:
    """A bad option is an InputError. A bad file or row is a clip with an error."""
    if bool(paths) == bool(class_list):
        raise InputError("give either audio files or --list")
    if encoding and not class_list:
        raise InputError("--encoding describes a list; give --list too")
    if expect(text, reading) is None and (text, reading) != (None, None):
        raise InputError("--text or --reading is empty; leave it out to see only what was heard")
    if class_list:
        return read_class_list(class_list, encoding, text or "", reading or "")
    clips = []
    for path in paths:
        clip = Clip(str(path), path, text or "", reading or "")
        try:
            clips.append(checked(clip))
        except InputError as error:
            clips.append(replace(clip, error=str(error)))
    return clips


def assess_all(
    clips: Sequence[Clip], style: str, output: Path | None, model: Path | None, threads: int | None
) -> bool:
    """Returns whether every clip was assessed. A bad one loses nothing of the others."""
    for clip in clips:
        if clip.error:
            log.error(clip.error)
    done: list[Outcome] = []
    outcomes = _assess(clips, model, threads, done)
    if output or not sys.stdout.isatty():  # or the results themselves show the progress
        outcomes = track(outcomes, "Assessing", len(clips))
    with result_writer(output) as write:
        for piece in render(outcomes, style, is_labelled=len(clips) > 1 or bool(output)):
            write(piece)
    if len(clips) > 1:
        log.info(summary(done))
    if output:
        log.info(f"Wrote {output}")
    return all(outcome.assessment for outcome in done)


def _assess(
    clips: Sequence[Clip], model: Path | None, threads: int | None, done: list[Outcome]
) -> Iterator[Outcome]:
    """Each outcome is also added to `done`."""
    assessor = None
    if not all(clip.error for clip in clips):
        from nemo_ext.assess.assessor import Assessor

        assessor = Assessor.load(model, threads)
    for clip in clips:
        outcome = Outcome(clip, None)
        if assessor and not clip.error:
            try:
                outcome = Outcome(clip, assessor.assess(clip.path, clip.expectation))
            except (AudioError, InputError) as error:
                outcome = Outcome(replace(clip, error=describe(error)), None)
                log.error(outcome.clip.error)
        done.append(outcome)
        yield outcome
