from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nemo_ext.curation import align_search
from nemo_ext.curation.align_emissions import BLANK, UNKNOWN, Emissions, windows
from nemo_ext.curation.align_search import _best_chain, find_lines

N_LABELS = 100


def sentences(count, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.integers(1, N_LABELS, rng.integers(6, 20)).tolist() for _ in range(count)]


def plant(*parts):
    """Emissions of sentences (a spike every other frame) and of silences (a number of frames).

    Also returns the first and last spike of each sentence.
    """
    best, spans = [], []
    for part in parts:
        if isinstance(part, int):
            best += [BLANK] * part
        else:
            spans.append((len(best), len(best) + 2 * len(part) - 2))
            best += [frame for label in part for frame in (label, BLANK)]
    logits = torch.randn(len(best), N_LABELS, generator=torch.Generator().manual_seed(0))
    logits[range(len(best)), best] += 10
    return Emissions.from_probabilities(logits.softmax(1)), spans


def found(emissions, lines):
    spans = {m.line: (m.first_frame, m.last_frame) for m in find_lines(emissions, lines, 0.08)}
    return [spans.get(line) for line in range(len(lines))]


def test_the_planted_path_is_found_label_by_label():
    lines = [[5, 5, 6, 7], [7, 8, 9], [3]]
    emissions, _ = plant(lines[0], lines[1], 4, lines[2])
    assert [match.heard for match in find_lines(emissions, lines, 0.08)] == [
        ((0, 0), (1, 2), (2, 4), (3, 6)),
        ((0, 8), (1, 10), (2, 12)),
        ((0, 18),),
    ]


def test_a_repeated_backchannel_is_told_apart_by_order():
    (a, b), yes = sentences(2), [1, 2]
    lines = [yes, a, yes, yes, yes, b, yes]
    emissions, spans = plant(*(part for line in lines for part in (line, 3)))
    assert found(emissions, lines) == spans


@pytest.mark.parametrize("n_unspoken", [1, 80])
def test_unspoken_lines_take_nothing_from_their_neighbours(n_unspoken):
    lines = sentences(6)
    emissions, spans = plant(*lines)
    transcript = lines[:3] + sentences(n_unspoken, seed=1) + lines[3:]
    assert found(emissions, transcript) == spans[:3] + [None] * n_unspoken + spans[3:]


def test_an_unspoken_line_loses_words_that_it_shares():
    a, b = sentences(2)
    emissions, spans = plant(a, 2, b)
    lines = [a, a[-1:], [*b[:-2], 1, 2], b]
    assert found(emissions, lines) == [spans[0], None, None, spans[1]]


@pytest.mark.parametrize("between", [[8000], sentences(300, seed=1)], ids=["silence", "speech"])
def test_ten_untranscribed_minutes_are_passed_in_small_tables(between, monkeypatch):
    lengths, viterbi = [], align_search.viterbi_decoding

    def spy(scores, *args, **options):
        lengths.append(scores.shape[1])
        return viterbi(scores, *args, **options)

    monkeypatch.setattr(align_search, "viterbi_decoding", spy)
    lines = sentences(4)
    emissions, spans = plant(*lines[:2], *between, *lines[2:])
    assert found(emissions, lines) == spans[:2] + spans[-2:]
    assert max(lengths) < 600


def test_two_hours_are_aligned_in_tables_of_a_fixed_size(monkeypatch):
    cells, viterbi = [], align_search.viterbi_decoding

    def spy(scores, states, *args, **options):
        cells.append(scores.shape[1] * states.numel())
        return viterbi(scores, states, *args, **options)

    monkeypatch.setattr(align_search, "viterbi_decoding", spy)
    lines = sentences(900)
    emissions, spans = plant(*(part for line in lines for part in (line, 76)))
    assert len(emissions) * 0.08 > 7200
    assert found(emissions, lines) == spans
    assert max(cells) <= 4_000_000  # one table for the whole would have 2,000 million


def test_a_line_with_too_many_errors_to_anchor_is_found():
    a, b = sentences(2)
    spoken = list(range(1, 13))
    emissions, spans = plant(a, 5, spoken, 5, b)
    written = [UNKNOWN if n % 3 == 1 else label for n, label in enumerate(spoken)]
    assert found(emissions, [a, written, [], [UNKNOWN], b]) == [*spans[:2], None, None, spans[2]]


def test_a_missing_word_is_not_taken_from_beyond_a_silence():
    [line] = sentences(1)
    emissions, spans = plant(line[:-2], 250, line[-2:])
    assert found(emissions, [line]) == spans[:1]


items = st.tuples(st.integers(0, 12), st.integers(0, 3), st.integers(1, 5))


@given(st.lists(st.lists(items, max_size=3), max_size=5))
def test_the_chain_equals_an_exhaustive_search(groups):
    def is_rising(chain):
        return all(a[0] + a[1] < b[0] for a, b in pairwise(chain))

    chains = (list(filter(None, pick)) for pick in product(*([None, *g] for g in groups)))
    best = max(sum(item[2] for item in chain) for chain in chains if is_rising(chain))
    chain = _best_chain([(i[0], i[0] + i[1], i[2], i) for i in group] for group in groups)
    assert is_rising(chain)
    assert sum(item[2] for item in chain) == best


@given(st.integers(1, 100), st.integers(1, 40))
def test_windows_keep_each_sample_once_with_its_context(length, block):
    stream, kept = np.arange(length, dtype=np.float32), []
    for samples, part in windows(np.split(stream, range(block, length, block)), hop=10, context=3):
        assert samples[0] == max(0, len(kept) - 3)
        kept += samples[part].tolist()
        assert samples[-1] == min(length, len(kept) + 3) - 1
        assert len(samples) <= 16
    assert kept == stream.tolist()
