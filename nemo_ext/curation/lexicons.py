"""An experiment's lexicon for fusion, built on demand and shared between runs."""

from pathlib import Path

from nemo_ext.curation.datasets import Datasets
from nemo_ext.errors import InputError
from nemo_ext.settings import Experiment


def experiment_lexicon(experiment: Experiment, datasets: Datasets) -> Path:
    from nemo_ext.fusion.build import cached_lexicon
    from nemo_ext.fusion.own_words import entries_of_texts

    config, root = experiment.lexicon, experiment.paths.data / "lexicons"
    if config.source == "corpora":  # never the test sets', which would give their words away
        texts = {clip.raw_text for shards in datasets.training().values() for clip in shards}
        return cached_lexicon(entries_of_texts(sorted(texts)), root, config.combine_accents)
    if not config.source.exists():
        raise InputError(
            f"{config.source} does not exist. `kikitori download unidic {config.source}` "
            "fetches the lexicon; or set lexicon.source=..."
        )
    return cached_lexicon(config.source, root, config.combine_accents)
