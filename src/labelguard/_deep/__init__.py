"""What `--deep` adds: whether labels fit their images, how to put them back, and which images are copies."""
