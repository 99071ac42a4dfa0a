"""Events, Q-U rotation and the normalised magnetic flux φ."""
