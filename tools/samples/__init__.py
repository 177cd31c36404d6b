"""A made-up service and database, so that the templates and examples work offline."""

# No name under .invalid can exist. The HTTP client answers for this one itself, so no address is opened.
HOST = "samples.hive.invalid"
