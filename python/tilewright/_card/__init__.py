"""The way out to a card: launchers that need only Tenstorrent's ttnn, and its tensors."""
