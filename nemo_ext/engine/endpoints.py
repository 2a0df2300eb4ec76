"""Cut a stream's tokens into segments.

An endpoint only groups tokens. The model's state is never reset, so the joined segments are the
transcript that there would be without endpoints. A gap in the tokens is no proof of a pause, since
a model may fall behind the speech, so the audio has to be quiet as well.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from nemo_ext.engine.results import Segment, Token
from nemo_ext.engine.search import Emission

if TYPE_CHECKING:
    from nemo_ext.engine.fusing import SegmentFuser

SENTENCE_ENDS = tuple("。!?！？")
CLOSERS = (*SENTENCE_ENDS, *"、,，」』)）】〉》”")  # which belong to the text before them

_QUIET_POWER = 10 ** (-20 / 10)  # relative to the segment's loudest frame
_PATIENCE_IN_NOISE = 3  # times the endpoint's length, when it never gets quiet
_SECONDS_AFTER_SENTENCE = 0.24  # for a closing bracket to follow
_MAX_SECONDS = 30


class Segmenter:
    def __init__(
        self,
        spell: Callable[[int], str],
        frame_seconds: float,
        pause_seconds: float | None,
        fuser: SegmentFuser | None = None,
        delay_seconds: float = 0.0,
    ) -> None:
        """`spell` gives the text that each token in turn adds. Tokens come `delay_seconds` late."""
        self._delay = delay_seconds
        self._spell, self._frame_seconds, self._fuser = spell, frame_seconds, fuser
        self._pause = pause_seconds
        self._open: list[Token] = []
        self._written: list[Token] = []  # those of the open tokens that have text
        self._has_grown = False
        self._finals: list[Segment] = []
        self._n_frames, self._peak_power, self._last_sound = 0, 0.0, 0.0

    def add(self, emissions: Sequence[Emission], powers: Sequence[float], duration: float) -> None:
        """A block of frames, with the power of each. No time may pass `duration`."""
        pending = list(reversed(emissions))
        for frame, power in enumerate(powers):
            # Subsampling is causal, so frame n has heard up to time n. Dating it later would pass
            # the end of a live stream, which is not yet known when the frame is decoded.
            now = max(self._n_frames * self._frame_seconds - self._delay, self._frame_seconds)
            start, end = round(now - self._frame_seconds, 3), round(now, 3)
            self._n_frames += 1
            while pending and pending[-1].frame == frame:
                token, _, probability = pending.pop()
                text = self._spell(token)
                self._append(
                    Token(token, text, min(start, duration), min(end, duration), probability)
                )
            if self._written:
                self._peak_power = max(self._peak_power, power)
                if power > self._peak_power * _QUIET_POWER:
                    self._last_sound = end
                if self._has_paused(end):
                    self.close()
        if self._fuser and not self._written:
            self._fuser.begin_no_earlier_than(self._n_frames)

    def close(self, n_frames_ago: int = 0) -> None:
        if self._written:
            tokens = tuple(self._open)
            if self._fuser:
                tokens = self._fuser.revise(tokens, self._n_frames - n_frames_ago)
            self._finals.append(Segment(tokens, is_final=True))
            self._open, self._written, self._peak_power, self._has_grown = [], [], 0.0, False

    def take(self) -> list[Segment]:
        """The segments that have ended since the last call, and the open one if it has grown."""
        results, self._finals = self._finals, []
        if self._has_grown:
            results.append(Segment(tuple(self._open), is_final=False))
            self._has_grown = False
        return results

    def _append(self, token: Token) -> None:
        if self._pause and self._written and not token.text.startswith(CLOSERS):
            is_too_long = token.start - self._written[0].start >= _MAX_SECONDS
            if token.text and (self._ends_sentence() or is_too_long):
                self.close(n_frames_ago=1)
        if self._fuser and not self._written:
            self._fuser.begin_no_earlier_than(self._n_frames - 1)
        self._open.append(token)
        if token.text:
            self._written.append(token)
            self._has_grown = True

    def _ends_sentence(self) -> bool:
        return self._written[-1].text.endswith(SENTENCE_ENDS)

    def _has_paused(self, now: float) -> bool:
        if not self._pause:
            return False
        waited = round(now - self._open[-1].end, 3)
        if self._ends_sentence():
            return waited >= min(_SECONDS_AFTER_SENTENCE, self._pause)
        is_quiet = round(now - self._last_sound, 3) >= self._pause / 2
        return waited >= round(self._pause * (1 if is_quiet else _PATIENCE_IN_NOISE), 3)
