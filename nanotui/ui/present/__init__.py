"""What each pane shows, as plain values with no terminal in them."""
