"""Compares two versions of a dataset: pairs their samples, judges the change, and shows it."""
