"""The terminal app. `present` decides what is shown, `widgets` draw it, and `screens` connect them to keys."""

import os

# Textual reads this as it loads. After a frame it waits up to two periods, by default a key's whole budget.
os.environ.setdefault("TEXTUAL_FPS", "240")
