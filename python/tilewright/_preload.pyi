"""Imported for its effect. The source is src/support/host/preload.py."""
