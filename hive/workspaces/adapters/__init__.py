"""Where Hive departs from the defaults of allauth. Each module loads only when it is needed."""
