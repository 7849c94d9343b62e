"""The SQL store: the one source of truth, from which every index is derived."""
