from depthbound.pipeline import stages
from depthbound.pipeline.run import Run

# Checks the config, and that no file of the user's is in the way. It changes nothing.
RUN = Run(workflow)
SETTINGS = RUN.settings.config
OUTPUT = RUN.settings.output
WORK = OUTPUT / ".work"
