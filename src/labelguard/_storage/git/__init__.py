"""Reads a git revision, or the index, as the working tree with a few files put back or taken away.

Nothing is checked out or fetched, and nothing in the repository changes.
"""
