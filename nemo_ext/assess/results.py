"""What an assessment finds. Times are seconds into the clip."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from nemo_ext.text.morae import NUCLEUS

Kind = Literal["accent", "long_vowel", "geminate", "moraic_n", "changed", "missing", "extra"]
Verdict = Literal[
    "heard",  # nothing was expected
    "correct",
    "faults",
    "unsure",  # no fault is certain, and something is in doubt
    "silence",
    "noise",
    "different",  # speech, but not what was expected
]


@dataclass(frozen=True)
class HeardMora:
    mora: str  # with its accent mark
    start: float
    end: float
    confidence: float
    expected: str | None = None  # the expected mora in its place, with its accent mark

    @property
    def is_nucleus(self) -> bool:
        return self.mora.endswith(NUCLEUS)


@dataclass(frozen=True)
class Fault:
    kind: Kind
    expected: str  # marked kana: the phrase for an accent, and otherwise the morae around the place
    heard: str
    start: float
    end: float
    confidence: float  # that the speaker did not say what was expected
    message: str  # one sentence for the learner


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    duration: float
    morae: tuple[HeardMora, ...] = ()
    expected: tuple[str, ...] | None = None  # the accepted reading that is nearest
    faults: tuple[Fault, ...] = ()
    unsure: tuple[Fault, ...] = ()  # what may be a fault, but cannot be told
    pitch_hertz: tuple[float, ...] = ()  # every 10 ms; 0 where there is no voice

    @property
    def heard(self) -> list[str]:
        return [mora.mora for mora in self.morae]

    def as_dict(self, with_pitch: bool = False) -> dict[str, Any]:
        fields = {"verdict": self.verdict, "heard": self.heard, **asdict(self)}
        if not with_pitch:
            del fields["pitch_hertz"]
        return fields
