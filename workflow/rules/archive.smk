rule archive:
    input:
        rules.bounds.output,
        rules.paths.output,
        # A dry run freezes no config.
        branch(PLAN.frozen_config.exists(), then=PLAN.frozen_config),
    output:
        archive=OUTPUT / "archive.nc",
        settings=touch(PLAN.file("archive")),
    log:
        OUTPUT / "logs/archive.log",
    group:
        "analysis"
    run:
        RUN.stage("archive", log)
