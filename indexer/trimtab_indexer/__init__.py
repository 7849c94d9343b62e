"""Offline work: reading files, indexing them, and learning and naming concepts."""
