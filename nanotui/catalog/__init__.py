"""Many sessions: the list, its disposable cache, and search."""
