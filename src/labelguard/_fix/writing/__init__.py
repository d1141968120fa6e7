"""Writes a plan's files into a new folder."""
