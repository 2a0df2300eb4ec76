"""Check the data, the disk and the device, without training."""

from nemo_ext.stages import Recipe, entry_point

if __name__ == "__main__":
    entry_point(Recipe.preflight)
