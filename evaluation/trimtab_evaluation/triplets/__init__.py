"""The paper's experiments on triplets of a query, a positive and a negative passage: its Tables 2, 3 and 5."""
