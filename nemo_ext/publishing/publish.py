"""`make publish`: check a run, write its folder, show it, and upload it only when told to."""

from collections.abc import Sequence
from pathlib import Path

from nemo_ext.curation.datasets import Datasets
from nemo_ext.curation.open_folder import checksummed_folder, files_in, refuse_foreign
from nemo_ext.curation.open_manifests import write_experiment_manifests
from nemo_ext.engine.checkpoint import read_tokenizer
from nemo_ext.files import locked, require_space
from nemo_ext.publishing import layout
from nemo_ext.publishing.contents import write_contents
from nemo_ext.publishing.finished import FinishedRun
from nemo_ext.publishing.model_card import VERDICTS
from nemo_ext.publishing.quotes import refuse_quotes
from nemo_ext.publishing.scan import Scanner
from nemo_ext.publishing.upload import upload_to_hub, upload_to_wandb
from nemo_ext.settings import Experiment, Publish


def publish(experiment: Experiment, datasets: Datasets) -> None:
    config, paths = experiment.publish, experiment.paths
    folder = config.folder.expanduser().resolve()
    refuse_foreign(folder, layout.RECORD, kept=[layout.CARD])
    run = FinishedRun.open(experiment, datasets)
    parent = run.record["config"]["parent"]
    is_inherited = parent["model"] and parent["tokenizer"] != "new"  # and so of other text
    if "tokenizer" in run.model_config and not is_inherited:
        training = datasets.training_selections.values()
        refuse_quotes(read_tokenizer(run.folder.model), training, config.max_quoted_characters)
    write_experiment_manifests(experiment, datasets, run.folder.manifests)
    large = [run.folder.model, *run.folder.manifests.rglob("*")]
    require_space(folder, sum(path.stat().st_size for path in large), "the published folder")

    scanner = Scanner([Path.cwd(), paths.data, paths.run, folder], config.harmless_paths)
    with locked(folder):
        with checksummed_folder(folder, layout.RECORD, kept=[layout.CARD]) as staged:
            record = write_contents(run, staged, config.hub_repo, earlier=folder)
            scanner.refuse_leaks(staged)
        files, name = files_in(folder), record["name"]
        _show(folder, files)
        if withheld := record["withheld_test_sets"]:
            pages = [path.with_suffix(".html").name for path in run.reports]
            pages = [page for page in pages if f"{layout.EVALUATION}/{page}" not in files]
            print(f"Withheld: {', '.join(pages)}, and the transcripts of {', '.join(withheld)}")
        print(VERDICTS[record["licence"]["commercial_use"]], flush=True)
        if not config.upload:
            print(f"Nothing was uploaded. {_advice(config)}")
            return
        if config.hub_repo:
            print(upload_to_hub(folder, files, config.hub_repo, config.private, name), flush=True)
        if config.wandb_project:
            print(upload_to_wandb(folder, files, config.wandb_project, name, run.folder.path))


def _show(folder: Path, files: Sequence[str]) -> None:
    sizes = {name: (folder / name).stat().st_size for name in files}
    width = len(f"{max(sizes.values()):,}")
    for name, size in sizes.items():
        print(f"{size:>{width},}  {name}")
    print(f"{len(files)} files, {sum(sizes.values()) / 1e6:,.1f} MB, in {folder}")


def _advice(config: Publish) -> str:
    places = []
    if config.hub_repo:
        places.append(f"{config.hub_repo} on the hub ({'private' if config.private else 'public'})")
    if config.wandb_project:
        places.append(f"the wandb project {config.wandb_project}")
    if places:
        return f"publish.upload=true sends these files to {' and '.join(places)}."
    return "To upload, set publish.upload=true and publish.hub_repo or publish.wandb_project."
