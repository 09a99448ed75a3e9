"""Run markers. A teardown cannot report that it never ran, so each run leaves a record for a later one to read."""
