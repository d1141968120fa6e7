"""What a commit names through DVC, and whether that is what lies on disk. DVC itself is never run."""
