"""The terminal app. `present` decides what is shown, `widgets` draw it, and `screens` connect them to keys."""

import os
from importlib import import_module

# After a frame Textual waits up to two periods, by default a key's whole budget. It reads this once, as it loads.
if "TEXTUAL_FPS" not in os.environ:
    os.environ["TEXTUAL_FPS"] = "240"
    import_module("textual.constants")
    # A resumed harness or a pager must not inherit it.
    del os.environ["TEXTUAL_FPS"]
