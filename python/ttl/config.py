"""What programs ask about the installation before they run anything."""

HAS_TT_DEVICE = True  # A simulated one is always there.
