"""Finding transcripts, and turning their bytes into records."""
