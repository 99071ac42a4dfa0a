"""The synthetic practice library: a phenomenological flow with known eruptions, lensed through Kerr."""
