"""MLER and outcomes of fusion over a grid of beams, on Common Voice's development clips.

python -m tools.check_pruning [--model MODEL.nemo] [--transcripts HYPOTHESES.tsv] [--paper]

The references are Open JTalk's readings. Without --transcripts, the text is the model's TT head.
"""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import typer

from nemo_ext.console import command
from nemo_ext.errors import InputError
from nemo_ext.fusion.build import cached_lexicon
from nemo_ext.fusion.decoder import MoraDecoder
from nemo_ext.fusion.lexicon import Lexicon
from nemo_ext.fusion.options import Pruning
from nemo_ext.fusion.posterior import Posterior
from nemo_ext.scoring.mler import mora_errors
from nemo_ext.scoring.transcripts import read_transcripts
from nemo_ext.text.reading import read_aloud
from tools.bench_clips import LEXICONS, MODEL, UNIDIC, Clip, hear, sentences

PA_BEAMS = (2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 16.0)
TT_BEAMS = (0.5, 1.0, 2.0, 3.0, 4.0)


def sweep(clips: Sequence[Clip], lexicon: Lexicon, transcripts: dict[str, str] | None) -> None:
    references = [read_aloud(clip.transcript) for clip in clips]
    texts: list[Posterior | str] = [(transcripts or {}).get(c.id, c.tt or "") for c in clips]
    print("strategy pa_beam tt_beam  MLER ignored counted  fallback changed    RTFx")
    grid = product(PA_BEAMS, TT_BEAMS[:1] if transcripts else TT_BEAMS)
    fusing = [MoraDecoder("fusion", lexicon, Pruning(*beams)) for beams in grid]
    for decoder in (MoraDecoder("greedy"), *fusing):
        started = time.process_time()
        results = [decoder.decode(clip.pa, text) for clip, text in zip(clips, texts, strict=True)]
        speed = sum(clip.seconds for clip in clips) / (time.process_time() - started)
        pairs = list(zip(references, results, strict=True))
        ignored, counted = (
            sum(mora_errors(reference, r.morae, ignore_accent).errors for reference, r in pairs)
            / sum(map(len, references))
            for ignore_accent in (True, False)
        )
        outcomes = Counter(result.outcome for result in results)
        print(
            f"{decoder.strategy:8}{decoder.pruning.pa_beam:8}{decoder.pruning.tt_beam:8}"
            f"{ignored:14.2%}{counted:8.2%}{outcomes['fallback'] / len(clips):10.0%}"
            f"{outcomes['changed'] / len(clips):8.0%}{speed:8.0f}",
            flush=True,
        )


def main(
    model: Path = MODEL,
    transcripts: Path | None = None,
    paper: bool = False,
    unidic: Path = UNIDIC,
    lexicons: Path = LEXICONS,
    split: str = "dev",
    every: int = 1,
) -> None:
    with command():
        lexicon = Lexicon.load(cached_lexicon(unidic, lexicons, not paper), unknown_words=not paper)
        clips = hear(model, sentences(split)[::every])
        texts = read_transcripts(transcripts) if transcripts else None
        if texts is None and not clips[0].tt:
            raise InputError(f"{model} has no TT head; give --transcripts")
        if texts is not None and (missing := [clip.id for clip in clips if clip.id not in texts]):
            raise InputError(f"{transcripts}: has no line for {missing[0]}")
        sweep(clips, lexicon, texts)


if __name__ == "__main__":
    typer.run(main)
