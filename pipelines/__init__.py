"""Everything that computes or stores."""
