"""The NetCDF archive of a study: measure, write, open and select."""
