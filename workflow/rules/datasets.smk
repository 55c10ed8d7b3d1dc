# A spiral is a recipe that each worker evaluates, and needs no file.
rule datasets:
    """Listing the cases, and splitting the tables"""
    input:
        RUN.prepare,
    output:
        tables=WORK / "tables.npz",
        cases=WORK / "cases.npz",
    log:
        OUTPUT / "logs/datasets.log",
    localrule: True
    params:
        parsed=RUN.settings.parsed,  # a digest of the cases, and of the tables' values
    run:
        RUN.stage(stages.datasets, input, output, params, log, design=RUN.study)
