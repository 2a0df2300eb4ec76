"""A run's model as a folder for the fast runtime."""

from nemo_ext.stages import Recipe, entry_point

if __name__ == "__main__":
    entry_point(Recipe.export)
