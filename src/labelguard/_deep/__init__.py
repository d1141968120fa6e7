"""Holds labels against their images: whether they fit, and how to put them back where they do not."""
