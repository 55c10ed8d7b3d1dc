rule archive:
    input:
        rules.bounds.output,
        rules.paths.output,
    output:
        archive=OUTPUT / "archive.nc",
        settings=touch(PLAN.file("archive")),
    log:
        OUTPUT / "logs/archive.log",
    group:
        "analysis"
    run:
        RUN.stage("archive", log)
