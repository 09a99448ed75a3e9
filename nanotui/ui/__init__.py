"""The terminal app. `present` decides what is shown, `widgets` draw it, and `screens` connect them to keys."""
