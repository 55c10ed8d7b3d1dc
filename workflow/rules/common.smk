from depthbound.pipeline.run import Run

# Validates the config, locks the output, and looks up what the store lacks.
RUN = Run(workflow)
PLAN = RUN.plan
OUTPUT = PLAN.output
