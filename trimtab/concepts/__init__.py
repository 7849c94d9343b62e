"""Concepts: the NumPy engine (`sae`, `frame`, `steering`) and the ids and names laid over it."""
