"""Tables, figures and the report page, all made from the archive alone."""
