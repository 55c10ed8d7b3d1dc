rule bounds:
    input:
        rules.solve.output,
    output:
        PLAN.file("bounds"),
    log:
        OUTPUT / "logs/bounds.log",
    group:
        "analysis"
    run:
        RUN.stage("bounds", log)


rule paths:
    input:
        rules.solve.output,
    output:
        PLAN.file("paths"),
    log:
        OUTPUT / "logs/paths.log",
    group:
        "analysis"
    run:
        RUN.stage("paths", log)
