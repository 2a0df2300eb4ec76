"""Fusion against enumeration, and against the paper's steps in pynini."""

from collections import Counter, defaultdict
from functools import cache
from itertools import groupby, product

import numpy as np
import pytest

from nemo_ext.fusion.decoder import MoraDecoder
from nemo_ext.fusion.entries import Entry
from nemo_ext.fusion.options import Pruning
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.text.morae import parse_morae
from tests.fusion.small import lexicon_of
from tools.bench_fusion_peer import fuse

MORAE, CHARACTERS = ["ア", "ア'", "カ"], "甲乙丙"


def random_posterior(rng, labels, n_frames, spread):
    logits = rng.normal(0, spread, (n_frames, len(labels) + 1))
    return Posterior((logits - np.logaddexp.reduce(logits, 1)[:, None]).astype("f"), list(labels))


def random_entries(rng):
    def word(letters):
        return "".join(rng.choice(list(letters), rng.integers(1, 3)))

    entries = []
    for _ in range(rng.integers(3, 9)):
        kana = word("アカ")
        accents = [0, *(n for n, mora in enumerate(kana, 1) if mora == "ア")]
        entries.append(Entry(word(CHARACTERS), kana, tuple(rng.choice(accents, 2).tolist())))
    return entries + entries[:1]  # a repeated row must not count twice


def strings(posterior, beam):
    """The probability of each string, by trying every alignment."""
    frames = [
        [n for n, p in enumerate(row) if p >= row.max() - beam] for row in posterior.log_probs
    ]
    log_probs, masses = posterior.log_probs.tolist(), defaultdict(float)
    for path in product(*frames):
        string = tuple(posterior.labels[n] for n, _ in groupby(path) if n < len(posterior.labels))
        masses[string] += np.exp(sum(row[n] for row, n in zip(log_probs, path, strict=True)))
    return masses


def reader(entries):
    words = {
        (e.surface, tuple(parse_morae(e.pronunciation[:a] + "'" * bool(a) + e.pronunciation[a:])))
        for e in entries
        for a in e.accents
    }

    @cache
    def readings(text):
        """One for each way to cut the text into words, as a closure of them gives."""
        if not text:
            return [()]
        starts = [(surface, morae) for surface, morae in words if text.startswith(surface)]
        return [
            morae + rest for surface, morae in starts for rest in readings(text[len(surface) :])
        ]

    return readings


@pytest.mark.parametrize("seed", range(10))
def test_the_result_maximises_the_globally_normalised_score(seed, tmp_path):
    rng = np.random.default_rng(seed)
    entries = random_entries(rng)
    lexicon, readings, outcomes = lexicon_of(entries, tmp_path), reader(entries), Counter()
    for _ in range(25):
        pruning = Pruning(*rng.choice([1.0, 2.5, 50.0], 2))
        pa = random_posterior(rng, MORAE, rng.integers(1, 6), rng.choice([0.5, 2]))
        text = random_posterior(rng, CHARACTERS, rng.integers(1, 5), 1.5)
        texts = {"".join(string): p for string, p in strings(text, pruning.tt_beam).items()}
        if rng.random() < 0.3:
            text = "".join(text.greedy())
            texts = {text: 1.0}
        p, q = strings(pa, pruning.pa_beam), Counter()
        for characters, mass in texts.items():
            for morae in readings(characters):
                q[morae] += mass
        z = sum(p[y] * q[y] for y in p)
        for strategy, own in (("fusion", 1), ("cond", 0)):
            decoded = MoraDecoder(strategy, lexicon, pruning).decode(pa, text)
            outcomes[decoded.outcome] += 1
            assert (decoded.outcome == "fallback") == (z == 0)
            assert (decoded.outcome == "changed") == (decoded.morae != pa.greedy())
            if z:
                scores = {y: p[y] * (own + q[y] / z) for y in p}
                assert scores[tuple(decoded.morae)] == pytest.approx(max(scores.values()), rel=1e-5)
    assert outcomes["changed"]


@pytest.mark.parametrize("strategy", ["fusion", "cond"])
def test_lattices_too_large_to_enumerate_decode_as_the_papers_steps_do(strategy, tmp_path):
    rng, pruning, n_changed = np.random.default_rng(0), Pruning(2.5, 2.0), 0
    entries = [entry for _ in range(3) for entry in random_entries(rng)]
    lexicon = lexicon_of(entries, tmp_path)
    for _ in range(15):
        pa, text = random_posterior(rng, MORAE, 16, 3), random_posterior(rng, CHARACTERS, 9, 3)
        decoded = MoraDecoder(strategy, lexicon, pruning).decode(pa, text)
        assert decoded.morae == fuse(pa, text, lexicon, pruning, strategy == "fusion")
        n_changed += decoded.outcome == "changed"
    assert n_changed > 5
