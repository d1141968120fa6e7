"""The data that the other packages pass to one another. Nothing here does I/O."""
