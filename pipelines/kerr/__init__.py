"""Light in the Kerr metric: geodesics, flows, emission, and the practice library. G = c = M = 1; plasma is in cgs."""
