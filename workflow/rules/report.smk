# The outputs are indexes, not the folders, which Snakemake would empty of users' own files.
rule tables:
    """Writing the tables"""
    input:
        RUN.prepare,
        archive=rules.archive.output.archive,
    output:
        index=OUTPUT / "tables/index.json",
    log:
        OUTPUT / "logs/tables.log",
    group:
        "analysis"
    threads: RUN.beside_others
    resources:
        **RUN.analysis_resources,
    run:
        RUN.stage(stages.tables, input, output, params, log)


rule figures:
    """Drawing the figures"""
    input:
        RUN.prepare,
        archive=rules.archive.output.archive,
    output:
        index=OUTPUT / "figures/index.json",
        gallery=report(
            directory(WORK / "gallery"),
            patterns=["{name}.png"],
            caption="../report/figure.rst",
            category="Figures",
        ),
    log:
        OUTPUT / "logs/figures.log",
    group:
        "analysis"
    threads: RUN.threads
    resources:
        **RUN.analysis_resources,
    run:
        RUN.stage(stages.figures, input, output, params, log, threads=threads)


rule report:
    """Writing the report"""
    input:
        RUN.prepare,
        archive=rules.archive.output.archive,
        figures=rules.figures.output.index,
    output:
        page=report(OUTPUT / "report.html", category="Report"),
        answer=WORK / "answer.txt",
    log:
        OUTPUT / "logs/report.log",
    group:
        "analysis"
    resources:
        **RUN.analysis_resources,
    run:
        RUN.stage(stages.report, input, output, params, log)
