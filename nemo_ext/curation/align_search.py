"""Find each line of a transcript in a recording's emissions.

One Viterbi path through the whole transcript would have to visit every line, spoken or not, and
its table would grow with the square of the length. Instead:

1. Runs of labels shared by the transcript and the greedy decoding say roughly where lines are.
2. NeMo's Viterbi search finds each line alone, in windows around that place.
3. Of all the matches, the best set that keeps the transcript's order is chosen.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

import nemo_ext.models.hybrid  # noqa: F401  (quietens NeMo, so it must come first)
from nemo_ext.curation.align_emissions import BLANK, FLOOR, Emissions

# isort: split
from nemo.collections.asr.parts.utils.aligner_utils import viterbi_decoding

_ANCHOR_LABELS = 3
_MAX_ANCHOR_REPEATS = 500  # commoner runs say little about place, and cost quadratic time

_WINDOW_SECONDS = 30.0
_REACH_SECONDS = 120.0  # a line is not sought further than this from an anchor
_SECONDS_PER_LABEL = 0.4  # slow speech
_BREAK_SECONDS = 0.8  # between two labels: the line may have ended there
_MAX_BATCH_CELLS = 4_000_000  # rows x frames x states

# Scores are in nats below the frame's best label.
_HEARD = -3.0
_OTHER_SPEECH = -2.0  # a frame of speech before or after the line; inside it, that costs FLOOR
_PAUSE_PER_SECOND = -1.2  # inside the line, so that it does not reach across a silence


@dataclass(frozen=True, slots=True)
class Match:
    line: int
    n_labels: int
    heard: tuple[tuple[int, int], ...]  # (position in the line, frame) of each label heard

    @property
    def first_frame(self) -> int:
        return self.heard[0][1]

    @property
    def last_frame(self) -> int:
        return self.heard[-1][1]


@dataclass(frozen=True, slots=True)
class _Window:
    line: int
    frames: range


def find_lines(
    emissions: Emissions, lines: Sequence[Sequence[int]], frame_seconds: float
) -> list[Match]:
    """The lines that were found, in order, and with no frame in common."""
    matches: list[set[Match]] = [set() for _ in lines]
    pending = list(_windows(emissions, lines, frame_seconds))
    while pending:
        batches, pending = _batches(pending, lines), []
        for batch in batches:
            for window, match in zip(
                batch, _search(emissions, lines, batch, frame_seconds), strict=True
            ):
                if _gain(emissions, match) <= 0:
                    continue
                matches[match.line].update(_shortened(match, frame_seconds))
                # The same words may be said again nearby. Only the order can tell which is meant.
                pending += [
                    _Window(match.line, range(window.frames.start, match.first_frame)),
                    _Window(match.line, range(match.last_frame + 1, window.frames.stop)),
                ]
    return _best_chain(
        [
            (match.first_frame, match.last_frame, gain, match)
            for match in sorted(group, key=lambda match: match.heard)
            if (gain := _gain(emissions, match)) > 0
        ]
        for group in matches
    )


def _gain(emissions: Emissions, match: Match) -> float:
    """Positive if over a third of the line, and of the speech that it spans, agree."""
    if not match.heard:
        return 0.0
    start, stop = np.searchsorted(emissions.spikes, [match.first_frame, match.last_frame + 1])
    n_wrong = max(match.n_labels, int(stop - start)) - len(match.heard)
    # The constant stops a one-label line from taking that label off a longer neighbour.
    return len(match.heard) - 0.5 * n_wrong - 0.75


def _shortened(match: Match, frame_seconds: float) -> Iterator[Match]:
    """The match, whole and with its ends given up: they may be a neighbour's words."""
    frames = [frame for _, frame in match.heard]
    breaks = (np.flatnonzero(np.diff(frames) * frame_seconds > _BREAK_SECONDS) + 1).tolist()
    for start in {0, 1, *breaks[:2]}:
        for stop in {len(frames), len(frames) - 1, *breaks[-2:]}:
            yield Match(match.line, match.n_labels, match.heard[start:stop])


def _best_chain[T](groups: Iterable[Iterable[tuple[int, int, float, T]]]) -> list[T]:
    """From groups of (first, last, gain, item), at most one item each: rising, with most gain."""
    # The best chain so far that ends at or before each place. Both lists rise.
    ends, totals = [-1], [0.0]
    chains: list[Any] = [None]  # linked lists of (item, rest)
    for group in groups:
        extended = []
        for first, last, gain, item in group:
            n = bisect_left(ends, first) - 1
            extended.append((last, totals[n] + gain, (item, chains[n])))
        for last, total, chain in extended:
            if total > totals[bisect_right(ends, last) - 1]:
                beaten = slice(bisect_left(ends, last), bisect_right(totals, total))
                ends[beaten], totals[beaten], chains[beaten] = [last], [total], [chain]
    items, chain = [], chains[-1]
    while chain:
        item, chain = chain
        items.append(item)
    return items[::-1]


def _anchors(emissions: Emissions, lines: Sequence[Sequence[int]]) -> dict[int, int]:
    """A frame inside each line that shares a run of labels with the greedy decoding."""
    frames = defaultdict(list)
    decoded = emissions.labels[emissions.spikes, 0].tolist()
    for run, frame in zip(_runs(decoded), emissions.spikes.tolist(), strict=False):
        frames[run].append(frame)
    chain = _best_chain(
        [(frame, frame, 1.0, (line, frame)) for frame in frames[run]]
        for line, labels in enumerate(lines)
        for run in _runs(labels)
        if len(frames[run]) <= _MAX_ANCHOR_REPEATS
    )
    by_line = defaultdict(list)
    for line, frame in chain:
        by_line[line].append(frame)
    return {line: median_low(found) for line, found in by_line.items()}


def _runs(labels: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return zip(*(labels[n:] for n in range(_ANCHOR_LABELS)), strict=False)


def _windows(
    emissions: Emissions, lines: Sequence[Sequence[int]], frame_seconds: float
) -> Iterator[_Window]:
    """For each line, the stretch between the anchors of its neighbours, in overlapping pieces."""
    anchors = {-1: 0, **_anchors(emissions, lines), len(lines): len(emissions)}
    anchored = list(anchors)
    hop, reach = round(_WINDOW_SECONDS / frame_seconds), round(_REACH_SECONDS / frame_seconds)
    for line, labels in enumerate(lines):
        before = anchors[anchored[bisect_left(anchored, line) - 1]]
        after = anchors[anchored[bisect_right(anchored, line)]]
        # An anchor may be off by a line, where two lines have words in common.
        length = round((1 + _SECONDS_PER_LABEL * len(labels)) / frame_seconds)
        start, stop = max(0, before - length), min(len(emissions), after + length)
        near = (before, anchors.get(line, before), after)
        step = max(hop, length)
        for first in range(start, max(start + 1, stop - length), step):
            frames = range(first, min(stop, first + step + length))
            if any(frames.start - reach < frame < frames.stop + reach for frame in near):
                yield _Window(line, frames)


def _batches(windows: list[_Window], lines: Sequence[Sequence[int]]) -> Iterator[list[_Window]]:
    batch: list[_Window] = []
    n_states = 0
    for window in sorted(windows, key=lambda window: len(window.frames)):
        n_labels = len(lines[window.line])
        if not 0 < n_labels <= len(window.frames):
            continue
        n_states = max(n_states, 2 * n_labels + 1)
        if batch and (len(batch) + 1) * len(window.frames) * n_states > _MAX_BATCH_CELLS:
            yield batch
            batch, n_states = [], 2 * n_labels + 1
        batch.append(window)
    if batch:
        yield batch


def _search(
    emissions: Emissions, lines: Sequence[Sequence[int]], batch: list[_Window], frame_seconds: float
) -> Iterator[Match]:
    """The best place for each window's line.

    NeMo's path must run from the first state to the last. Those two are the blanks around the
    line, and here they accept any speech, which leaves the line free to lie anywhere.
    """
    n_frames = max(len(window.frames) for window in batch)
    n_labels = max(len(lines[window.line]) for window in batch)
    pause, outside = 0, 1  # the line's labels follow these two columns
    scores = np.full((len(batch), n_frames, 2 + n_labels), 2 * FLOOR, np.float32)
    scores[:, :, outside] = 0  # short rows end in silence
    states = []
    for row, window in zip(scores, batch, strict=True):
        labels = list(lines[window.line])
        dense = emissions.dense(window.frames, [BLANK, *labels])
        row[: len(dense), pause] = dense[:, 0] + _PAUSE_PER_SECOND * frame_seconds
        row[: len(dense), outside] = np.maximum(dense[:, 0], _OTHER_SPEECH)
        row[: len(dense), 2 : 2 + len(labels)] = dense[:, 1:]
        # Equal labels share a column, which is how NeMo knows to put a blank between them.
        columns = [column for label in labels for column in (pause, 2 + labels.index(label))]
        states.append(torch.tensor([outside, *columns[1:], outside]))
    paths = viterbi_decoding(
        torch.from_numpy(scores),
        pad_sequence(states, batch_first=True, padding_value=scores.shape[2]),
        torch.full((len(batch),), n_frames),
        torch.tensor([len(row) for row in states]),
        viterbi_device=torch.device("cpu"),  # a step is too small to pay for a GPU's launches
    )
    for row, window, columns_of, path in zip(scores, batch, states, paths, strict=True):
        along = row[np.arange(n_frames), columns_of.numpy()[path]]
        heard: dict[int, int] = {}
        for frame in np.flatnonzero((np.asarray(path) % 2 == 1) & (along > _HEARD)).tolist():
            heard.setdefault(path[frame] // 2, window.frames.start + frame)
        yield Match(window.line, len(lines[window.line]), tuple(heard.items()))
