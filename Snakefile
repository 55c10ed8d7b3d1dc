include: "workflow/Snakefile"


# Snakemake ignores a default target in an included file.
rule study:
    default_target: True
    input:
        rules.all.input,
