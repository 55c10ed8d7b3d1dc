rule archive:
    """Writing the archive"""
    input:
        RUN.prepare,
        tables=rules.datasets.output.tables,
        nets=rules.solve.output.nets,
        bounds=rules.bounds.output.columns,
        paths=rules.paths.output.columns,
    output:
        archive=OUTPUT / "archive.nc",
    log:
        OUTPUT / "logs/archive.log",
    group:
        "analysis"
    resources:
        **RUN.analysis_resources,
    params:
        settings=SETTINGS,
    run:
        RUN.stage(stages.archive, input, output, params, log)
