"""A class is its name: each source is read under its own names, and written under the config's."""
