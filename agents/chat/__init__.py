"""The loop in which a model decides, Hive runs its tools, and the model answers. docs/chat.md describes it."""
