"""Observations: files, averaging, the noise budget, scattering and mocks."""
