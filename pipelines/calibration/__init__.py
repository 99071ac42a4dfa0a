"""From fits of known sources to systematic errors: mixtures, coverage, tables and campaigns."""
