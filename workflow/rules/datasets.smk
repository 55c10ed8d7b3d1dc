# Tables are parsed, split and scaled once. A spiral is a recipe that each worker evaluates.
rule datasets:
    output:
        PLAN.file("datasets"),
    log:
        OUTPUT / "logs/datasets.log",
    localrule: True
    run:
        RUN.freeze_datasets()
