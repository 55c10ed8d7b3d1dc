# The store is not an output, so that no rerun deletes it. The output lists the failed cases.
rule solve:
    input:
        rules.datasets.output,
    output:
        PLAN.file("solve"),
    log:
        OUTPUT / "logs/solve.log",
    localrule: not PLAN.has_work
    threads: workflow.cores
    resources:
        **RUN.allocation(),
    run:
        RUN.stage("solve", log, threads)
