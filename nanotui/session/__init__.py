"""One session in memory: its events, findings, verdict, display rows and state at a step."""
