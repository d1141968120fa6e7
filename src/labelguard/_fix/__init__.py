"""Plans repairs, and carries them out into a new folder. It never writes to the dataset."""
