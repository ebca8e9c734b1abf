# Snakemake applies these whenever it runs in this folder.
# flexfit never leaves a half-written file, so a job that was cut short can simply run again.
rerun-incomplete: true
quiet: [host, reason]
