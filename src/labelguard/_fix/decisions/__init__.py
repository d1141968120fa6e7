"""What a person has decided about single samples, for `fix --decisions`."""
