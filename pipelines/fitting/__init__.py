"""Fit RIAF surrogates to visibilities: the likelihood, the samplers and the posterior."""
