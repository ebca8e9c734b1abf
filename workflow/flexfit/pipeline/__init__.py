"""What the Snakemake workflow calls: the plan of a run, its jobs, and publishing results."""
