# The outputs are indexes, not the folders, which Snakemake would empty of users' own files.
rule tables:
    input:
        rules.archive.output,
    output:
        OUTPUT / "tables/index.json",
    log:
        OUTPUT / "logs/tables.log",
    group:
        "analysis"
    run:
        RUN.stage("tables", log)


rule figures:
    input:
        rules.archive.output,
    output:
        OUTPUT / "figures/index.json",
    log:
        OUTPUT / "logs/figures.log",
    group:
        "analysis"
    threads: 4
    run:
        RUN.stage("figures", log, threads)


rule report:
    input:
        rules.archive.output,
        rules.figures.output,
    output:
        OUTPUT / "report.html",
    log:
        OUTPUT / "logs/report.log",
    group:
        "analysis"
    run:
        RUN.stage("report", log)
