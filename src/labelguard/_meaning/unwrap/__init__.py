"""Finds the one value that each pixel of a mask stands for, under its channels, palette or scale."""

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.unwrap.bands import read_bands
from labelguard._meaning.unwrap.channels import read_alpha, read_grays_and_colors
from labelguard._meaning.unwrap.palettes import read_palettes
from labelguard._meaning.unwrap.scale import read_scale


def unwrap(reading: Interpretation) -> None:
    if "multi-channel" in reading.reported_rules or not reading.n_classes:
        read_bands(reading)
        read_alpha(reading)
        read_grays_and_colors(reading)
    read_palettes(reading)
    read_scale(reading)
