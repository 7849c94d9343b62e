"""Rules: an operator's intent, the edits solved from it, and when they fire."""
