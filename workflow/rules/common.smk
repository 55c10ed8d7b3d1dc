from depthbound.pipeline import stages
from depthbound.pipeline.run import Run

# Checks the config, and that no file of the user's is in the way. It changes nothing.
# Each rule lists RUN.prepare as an input, since Snakemake calls input functions before any job.
RUN = Run(workflow)
SETTINGS = RUN.settings.config
OUTPUT = RUN.settings.output
WORK = OUTPUT / ".work"
