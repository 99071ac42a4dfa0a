"""The RIAF image library, and ALINet, the surrogate that is trained on it."""
