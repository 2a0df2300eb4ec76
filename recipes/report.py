"""The tables of the paper, from the saved hypotheses of every run."""

from nemo_ext.stages import Recipe, entry_point

if __name__ == "__main__":
    entry_point(Recipe.report)
