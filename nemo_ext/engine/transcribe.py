"""The `transcribe` command's work: sources of audio, to text in each output format."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nemo_ext.audio import AudioError, Samples, stream_audio
from nemo_ext.console import describe, log, track
from nemo_ext.engine.live_input import microphone, standard_input
from nemo_ext.engine.recognizer import Recognizer, Stream
from nemo_ext.engine.results import Segment, Transcript
from nemo_ext.engine.spec import AnyDecoder
from nemo_ext.engine.subtitles import subtitles
from nemo_ext.errors import InputError
from nemo_ext.files import json_line, require_new, result_writer

_STANDARD_INPUT = "-"
_SUFFIXES = {"text": "txt", "json": "json", "events": "jsonl", "srt": "srt", "vtt": "vtt"}


@dataclass(frozen=True)
class Source:
    name: str
    blocks: Iterable[Samples]  # not read until they are asked for
    is_live: bool = False


def sources_of(
    paths: Sequence[Path], use_microphone: bool, input_name: str | None, raw_rate: int | None
) -> list[Source]:
    if bool(paths) == use_microphone:
        raise InputError("give audio files, - for standard input, or --microphone")
    if raw_rate is not None and list(map(str, paths)) != [_STANDARD_INPUT]:
        raise InputError("--raw-rate describes standard input; give - as the audio")
    if list(map(str, paths)).count(_STANDARD_INPUT) > 1:
        raise InputError("standard input can be read only once")
    if input_name is not None and not use_microphone:
        raise InputError("--input-device chooses a microphone; add --microphone")
    if use_microphone:
        return [Source("microphone", microphone(input_name), is_live=True)]
    return [
        Source(_STANDARD_INPUT, standard_input(raw_rate), is_live=True)
        if str(path) == _STANDARD_INPUT
        else Source(str(path), stream_audio(path))
        for path in paths
    ]


def destinations(sources: Sequence[Source], output: str, folder: Path | None) -> list[Path | None]:
    """None is standard output."""
    if folder is None:
        if output in ("srt", "vtt") and len(sources) > 1:
            raise InputError("subtitles for several files need --output-dir")
        return [None] * len(sources)
    if any(source.is_live for source in sources):
        raise InputError("--output-dir is for files; redirect standard output instead")
    if folder.is_file():
        raise InputError(f"{folder} is a file; --output-dir takes a folder")
    paths = [folder / f"{Path(source.name).stem}.{_SUFFIXES[output]}" for source in sources]
    [(commonest, count)] = Counter(paths).most_common(1)
    if count > 1:
        raise InputError(f"{count} of the files would be written to {commonest}")
    for path in paths:
        require_new(path)
    return list(paths)


@dataclass(frozen=True)
class Transcriber:
    recognizer: Recognizer
    lookahead_ms: int | None
    decoder: AnyDecoder | None
    endpoint_ms: int
    output: str
    by_chunk: bool

    def write_all(self, sources: Sequence[Source], places: Sequence[Path | None]) -> bool:
        """Returns whether all succeeded. A bad source loses nothing of the others."""
        has_succeeded = True
        for source, place in zip(sources, places, strict=True):
            if not source.is_live and (place or not sys.stdout.isatty()):  # or the text shows it
                source = replace(source, blocks=track(source.blocks, f"Seconds of {source.name}"))
            label = f"{source.name}\t" if len(sources) > 1 and not place else ""
            try:
                with result_writer(place) as write:
                    for piece in self._render(source, label):
                        write(piece)
            except AudioError as error:
                log.error(describe(error))
                has_succeeded = False
        return has_succeeded

    def _render(self, source: Source, label: str) -> Iterator[str]:
        stream = self.recognizer.stream(self.lookahead_ms, self.decoder, self.endpoint_ms)
        results = self._results(stream, source)
        if stream.is_fused and self.output != "events":  # what is written cannot be taken back
            results = (result for result in results if result.is_final)
        if self.output == "text":
            yield from _as_text(results, label, line_per_segment=source.is_live and not label)
        elif self.output == "events":
            for result in results:
                yield json_line(
                    {"audio": source.name, "final": result.is_final, **result.as_dict()}
                )
        elif self.output == "json":
            finals = tuple(result for result in results if result.is_final)
            yield json_line({"audio": source.name, **Transcript(finals, stream.duration).as_dict()})
        else:
            yield from subtitles(results, "srt" if self.output == "srt" else "vtt")

    def _results(self, stream: Stream, source: Source) -> Iterator[Segment]:
        try:
            if source.is_live:
                for block in source.blocks:
                    yield from stream.feed(block)
            elif self.by_chunk:
                size = stream.context.chunk * self.recognizer.spec.frame_samples
                for block in source.blocks:
                    for start in range(0, len(block), size):
                        yield from stream.feed(block[start : start + size])
            else:
                yield from stream.read(source.blocks)
        except AudioError:
            yield from stream.finish()  # the words before the damage
            raise
        yield from stream.finish()


def _as_text(results: Iterable[Segment], label: str, line_per_segment: bool) -> Iterator[str]:
    """Text as it comes. A line is ended even if the audio turns out to be damaged midway."""
    n_written, is_line_open = 0, False
    try:
        for result in results:
            added = result.text[n_written:]
            yield added if is_line_open else label + added.lstrip()
            n_written, is_line_open = 0 if result.is_final else len(result.text), True
            if result.is_final and line_per_segment:
                yield "\n"
                is_line_open = False
    except AudioError:
        yield "\n" * is_line_open
        raise
    if is_line_open or not line_per_segment:
        yield "\n" if is_line_open else f"{label}\n"
