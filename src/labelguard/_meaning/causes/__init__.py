"""One module for each cause, with a `diagnose(evidence)` that yields what it finds."""
