"""An assessor that answers as it is told to, and what it may be told."""

import threading

import numpy as np

from nemo_ext.assess.results import Assessment, Fault, HeardMora
from nemo_ext.text.morae import parse_morae


def said(verdict, heard, expected=None, start=0.3, mora_seconds=(0.16,), **findings):
    """Phrases are parted by spaces, and said with a pause. The pitch falls after each nucleus."""
    wanted = expected and tuple(parse_morae(expected.replace(" ", "")))
    morae, hertz = [], [0.0] * round(start * 100)
    for phrase in heard.split():
        level = 200.0
        for mora in parse_morae(phrase):
            n_frames = round(100 * mora_seconds[len(morae) % len(mora_seconds)])
            span = len(hertz) / 100, (len(hertz) + n_frames) / 100
            morae.append(HeardMora(mora, *span, 0.9, wanted and wanted[len(morae)]))
            hertz += [0.0 if mora == "ッ" else level] * n_frames
            level = 140.0 if morae[-1].is_nucleus else level * 0.98
        hertz += [0.0] * 25
    hertz = np.array(hertz + [0.0] * round(start * 100))
    voiced, window = hertz > 0, np.hanning(15)
    smooth = np.convolve(hertz, window, "same") / (np.convolve(voiced, window, "same") + 1e-9)
    pitch = tuple((smooth * voiced).round(1).tolist())
    return Assessment(
        verdict, len(pitch) / 100, tuple(morae), wanted, **findings, pitch_hertz=pitch
    )


WRONG_ACCENT = said(
    "faults",
    "ア'メ",
    "アメ",
    faults=(Fault("accent", "アメ", "ア'メ", 0.3, 0.62, 0.97, "Do not let the pitch fall."),),
)


class FakeAssessor:
    def __init__(self):
        self.answer, self.calls = WRONG_ACCENT, []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def assess(self, samples, expectation):
        self.calls.append((samples, expectation))
        assert self.may_answer.wait(10)
        return self.answer
