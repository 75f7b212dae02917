# Snakemake applies these to every run.
rerun-incomplete: true # a killed run resumes
scheduler: greedy # the default solver costs more than most jobs here
