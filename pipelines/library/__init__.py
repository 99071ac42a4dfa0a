"""The catalog of a project's images, their parameters and their flux tables."""
