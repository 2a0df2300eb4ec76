"""Files to text, all at once or as a live stream would give it."""

from collections.abc import Iterator
from pathlib import Path

from nemo_ext.audio import stream_audio
from nemo_ext.engine.recognizer import Recognizer
from nemo_ext.engine.spec import Decoder


class Transcriber:
    def __init__(
        self, model: str, device: str, lookahead_ms: int | None, decoder: Decoder, live: bool
    ) -> None:
        self._recognizer = Recognizer.load(model, device)
        spec = self._recognizer.spec
        self._chunk_samples = spec.context(lookahead_ms).chunk * spec.subsampling * spec.hop
        self._lookahead_ms, self._decoder, self._live = lookahead_ms, decoder, live

    def pieces(self, path: Path) -> Iterator[str]:
        """Stretches of text that join into the transcript."""
        if not self._live:
            yield self._recognizer.transcribe(stream_audio(path), self._lookahead_ms, self._decoder)
            return
        stream = self._recognizer.stream(self._lookahead_ms, self._decoder)
        for block in stream_audio(path):
            for start in range(0, len(block), self._chunk_samples):
                yield stream.feed(block[start : start + self._chunk_samples])
        yield stream.finish()

    def print(self, path: Path, label: str) -> None:
        """One line, which is ended even if the audio turns out to be damaged midway."""
        has_begun = False
        try:
            for piece in self.pieces(path):
                print(piece if has_begun else label + piece, end="", flush=True)
                has_begun = True
        finally:
            if has_begun:
                print(flush=True)
