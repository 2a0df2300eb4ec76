"""Build an experiment's lexicon for fusion, and print its folder."""

from nemo_ext.stages import Recipe, entry_point

if __name__ == "__main__":
    entry_point(Recipe.lexicon)
