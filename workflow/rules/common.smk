import gc
from pathlib import Path

from snakemake.common.workdir_handler import WorkdirHandler
from snakemake.settings.enums import RerunTrigger

from idiophone.planning import paths
from idiophone.planning.jobs import one_of
from idiophone.planning.plan import ROOT
from idiophone.planning.session import Session

# With -d, Snakemake leaves the launch folder before it reads this file. Only its handler knows it.
launch_folders = [h.olddir for h in gc.get_objects() if type(h) is WorkdirHandler and h.olddir]
session = Session(
    config,
    folders=[*launch_folders, ".", *(Path(file).parent for file in workflow.configfiles)],
    given=list(workflow.config_settings.overwrite_config),
    plans=workflow.is_main_process,
    dry=workflow.dryrun,
)
plan, jobs = session.plan, session.jobs


def get_guard(wildcards):
    options = workflow.dag_settings
    return session.guard(options.forceall, RerunTrigger.PARAMS in options.rerun_triggers)


def outputs_of(some_jobs):
    return [str(file) for job in some_jobs for file in job.output]


def drop_default_rate_limit():
    """It never binds here, and it adds a lasting timer for every job, which costs CPU time."""
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


wildcard_constraints:
    **jobs.constraints,


onstart:
    drop_default_rate_limit()
    session.start(
        current=outputs_of(j for j in workflow.dag.jobs if not workflow.dag.needrun(j))
    )


onsuccess:
    session.succeed(outputs_of(workflow.dag.jobs))


onerror:
    session.fail()


# Snakemake calls no handlers of a module, so a module writes its plan at once.
if session.plans and not workflow.modifier.is_main_snakefile() and not workflow.dryrun:
    session.start(current=[])
