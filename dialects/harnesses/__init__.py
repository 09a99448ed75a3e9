"""The built-in dialects. Each module or package here that defines `NORMALIZER` is one harness."""
