"""The NetCDF archive: its schema, writing and reading it, and queries."""
