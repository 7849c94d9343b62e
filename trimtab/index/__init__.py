"""What searches read in memory: the vectors, exact or quantised, and which of them pass each filter."""
