"""Evaluated runs whose errors are planted, and whose reports the real code writes."""

import json
from functools import cache
from pathlib import Path

from nemo_ext.audio import AudioFile
from nemo_ext.corpora.cuts import Clip
from nemo_ext.corpora.utterance import Utterance
from nemo_ext.scoring import hypotheses
from nemo_ext.scoring.comparison import write_comparison
from nemo_ext.scoring.report import write_report
from nemo_ext.scoring.system import Condition
from nemo_ext.settings import EvaluationSet
from tests.support import recipe, write

SETS = ["jsut", "commonvoice16", "tedxjp10k", "fleurs", "spreds"]
SENTENCE = "".join(chr(ord("ぁ") + n) for n in range(50))
DEFAULT = [Condition("rnnt", 1040), Condition("ctc", 1040)]


@cache
def _experiment():
    return recipe("toy").experiment


def experiment_in(folder, sets, seen=(), **evaluate):
    base = _experiment()
    tests = {
        s: EvaluationSet(corpus="synthetic", split="test", held_out=s not in seen) for s in sets
    }
    changes = {
        "name": folder.name,
        "paths": base.paths.model_copy(update={"run": folder}),
        "data": base.data.model_copy(update={"test": tests}),
        "evaluate": base.evaluate.model_copy(update=evaluate),
    }
    return base.model_copy(update=changes)


def plant(
    folder,
    errors,
    sets=SETS,
    conditions=DEFAULT,
    n_clips=20,
    sentence=SENTENCE,
    synthetic=False,
    seen=(),
    model=None,
    fold_case=False,
):
    """`errors` is each clip's deletions, or gives them from (set, condition, clip number).

    SENTENCE has 50 characters, so a deletion in every clip is 2 points of CER.
    """
    count = errors if callable(errors) else lambda *_: errors
    store, test_sets = hypotheses.HypothesisStore(folder / "hypotheses"), []
    for name in sets:
        audio, custom = AudioFile(Path("unused.wav")), {"synthetic": synthetic}
        clips = [
            Clip(Utterance(f"{name}-{n}", "test", audio, sentence, custom=custom), 1.0)
            for n in range(n_clips)
        ]
        texts = {
            c: {f"{name}-{n}": sentence[count(name, c, n) :] for n in range(n_clips)}
            for c in conditions
        }
        test_sets.append(hypotheses.TestSet.of(name, clips, conditions))
        store.save(name, "inputs", hypotheses.texts_of(clips), texts)
    model = model or str(write(folder / "model.nemo", folder.name))
    experiment = experiment_in(folder, sets, seen, model=model, fold_case=fold_case)
    write_report(experiment, test_sets, store)


def compare(runs):
    write_comparison(runs)
    folder = runs / "report"
    return json.loads((folder / "report.json").read_bytes()), (folder / "report.html").read_text(
        "utf-8"
    )
