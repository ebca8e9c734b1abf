# A plain `include:` would drop the workflow's default target.
workflow.include("workflow/Snakefile", overwrite_default_target=True)
