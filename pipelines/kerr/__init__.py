"""Light in the Kerr metric: geodesics, flows and emission. G = c = M = 1; plasma is in cgs."""
