# idiophone: speaker-identification experiments. docs/outputs.md explains every path.

from snakemake.utils import min_version

min_version("9.20")


configfile: workflow.current_basedir.join("config/config.yaml").get_path_or_uri(secret_free=True)


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/recognisers.smk"
include: "workflow/rules/alignment.smk"
include: "workflow/rules/systems.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/exports.smk"


rule all:
    default_target: True
    input:
        paths.ACCURACY.format(root=ROOT),
        paths.REPORT,
