"""Read and write the file types that hold pixels, and count their values."""
