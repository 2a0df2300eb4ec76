"""A model and the test sets to hypotheses and a report."""

from nemo_ext.stages import Recipe, entry_point

if __name__ == "__main__":
    entry_point(Recipe.evaluate)
