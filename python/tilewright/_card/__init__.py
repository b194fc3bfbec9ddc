"""Support for real cards: launchers that need only Tenstorrent's ttnn, and its tensors."""
