"""The native solver's search for a good minimum."""
