"""What the accent heads' training reads beside the shards, computed once before it begins."""

from functools import cache

from nemo_ext.training.plan import Plan


def write_accent_inputs(plan: Plan) -> None:
    if not (config := plan.experiment.accent):
        return
    from nemo_ext.accent.frozen import load_frozen_encoder
    from nemo_ext.curation.pitch_tracks import write_pitch_tracks
    from nemo_ext.curation.stored_features import write_features
    from nemo_ext.engine.device import choose_device

    for shards in plan.training.values() if "fo" in config.heads else ():
        write_pitch_tracks(shards, config.pitch_tracker)
    if config.stored_views:
        device = choose_device(plan.experiment.trainer.accelerator)
        encoder = cache(lambda: load_frozen_encoder(config.encoder, config.pretrained).to(device))
        for sets, n_views in ((plan.training, config.stored_views), (plan.validation, 1)):
            for shards in sets.values():
                for view in range(n_views):
                    write_features(shards, config, view, encoder, device)
