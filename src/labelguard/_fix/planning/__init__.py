"""Works out from the facts what `fix` will write."""
