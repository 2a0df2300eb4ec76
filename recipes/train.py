"""An experiment's stages, and first those of the experiments that it comes after."""

from nemo_ext.stages import entry_point

if __name__ == "__main__":
    entry_point()
