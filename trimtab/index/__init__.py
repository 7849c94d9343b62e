"""What searches read in memory: the vectors, and which of them pass each filter."""
