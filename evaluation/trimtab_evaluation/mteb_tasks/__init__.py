"""MTEB tasks. The mteb library loads and scores them in a worker, because it imports torch; vectors and rankings
come from the product in the calling process, which holds FAISS."""
