"""What every other package uses: errors, wording, text and progress."""
