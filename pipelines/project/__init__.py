"""The project folder, its settings and its format version."""
