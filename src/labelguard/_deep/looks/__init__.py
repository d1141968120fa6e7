"""Learns what each class looks like from the dataset itself, and finds the labels that disagree."""
