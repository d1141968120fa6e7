"""The ways in which values may be numbered as classes, and the choice between them."""
