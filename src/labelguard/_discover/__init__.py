"""Walks folders and pairs files by name, without knowing any label format."""
