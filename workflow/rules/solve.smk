# The store is not an output, so that no rerun deletes it.
rule solve:
    """Solving what the store lacks"""
    input:
        RUN.prepare,
        tables=rules.datasets.output.tables,
        cases=rules.datasets.output.cases,
    output:
        nets=WORK / "nets.zip",
        failures=WORK / "failures.json",
    log:
        OUTPUT / "logs/solve.log",
    localrule: not RUN.settings.unsolved
    threads: RUN.threads
    resources:
        **RUN.solve_resources,
    params:
        store=str(OUTPUT / "store"),
        ray=SETTINGS["ray"],
    run:
        RUN.stage(stages.solve, input, output, params, log, threads=threads)
