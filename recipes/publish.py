"""A folder that is fit to publish, uploaded only when `publish.upload` says so."""

from nemo_ext.stages import Recipe, entry_point

if __name__ == "__main__":
    entry_point(Recipe.publish)
