# A spiral is a recipe that each worker evaluates, and needs no file.
rule datasets:
    """Listing the cases, and splitting the tables"""
    input:
        # Saving a table again changes nothing, unless it changes what is parsed.
        ancient(RUN.table_files),
    output:
        tables=WORK / "tables.npz",
        cases=WORK / "cases.npz",
    log:
        OUTPUT / "logs/datasets.log",
    localrule: True
    params:
        parsed=RUN.settings.parsed,  # a digest of the cases, and of the tables' values
    run:
        RUN.save_datasets(output, params)
