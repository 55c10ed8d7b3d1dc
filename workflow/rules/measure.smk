rule bounds:
    """Measuring the depth bounds"""
    input:
        RUN.prepare,
        tables=rules.datasets.output.tables,
        nets=rules.solve.output.nets,
    output:
        columns=WORK / "bounds.npz",
    log:
        OUTPUT / "logs/bounds.log",
    group:
        "analysis"
    threads: RUN.threads
    resources:
        **RUN.analysis_resources,
    params:
        settings=SETTINGS["bounds"],
    run:
        RUN.stage(stages.bounds, input, output, params, log, threads=threads)


rule paths:
    """Measuring the path norms"""
    input:
        RUN.prepare,
        tables=rules.datasets.output.tables,
        nets=rules.solve.output.nets,
    output:
        columns=WORK / "paths.npz",
    log:
        OUTPUT / "logs/paths.log",
    group:
        "analysis"
    threads: RUN.threads
    resources:
        **RUN.analysis_resources,
    params:
        settings=SETTINGS["paths"],
    run:
        RUN.stage(stages.paths, input, output, params, log, threads=threads)
