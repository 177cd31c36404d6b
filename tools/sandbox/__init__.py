"""Runs people's code in helper processes. `guest/` is what runs inside them; the rest runs in Hive."""
