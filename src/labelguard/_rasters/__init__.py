"""File types of pixels: their readers and writers, and counting their values."""
