"""What `fix` tells its user."""
