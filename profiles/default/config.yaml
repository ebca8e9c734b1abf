# Snakemake applies these whenever it runs in this folder.
# flexfit never leaves a half-written file, so a job that was cut short can simply run again.
rerun-incomplete: true
quiet: [host, reason]
# Each file's name is a digest of what it depends on, so Snakemake's other triggers add only refits.
rerun-triggers: [mtime]
