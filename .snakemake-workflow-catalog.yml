usage:
  mandatory-flags:
    desc: Install the package first, with `pip install .` in a clone. `./run snakemake` does that.
    flags: "--nolock --rerun-incomplete"
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
