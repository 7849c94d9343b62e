"""The corrections benchmark: what one correction does for its query, for rewordings, and to other queries."""
