"""One entry point per stage: `python -m recipes.STAGE experiment=NAME [OVERRIDE...]`."""
