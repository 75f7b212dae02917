from idiophone.cache.corpus import load_facts, load_recordings, load_split, with_origins
from idiophone.cache.job import job
from idiophone.protocol.checking import Check
from idiophone.protocol.findings import Findings
from idiophone.recognisers.trained import training_fingerprints
from idiophone.support.errors import raise_faults
from idiophone.support.storage import load_json, save_json

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    known = training_fingerprints(dict(zip(params.recognisers, files.recognisers, strict=True)))
    check = Check(params.chosen_bands, known, params.copies_refused)
    findings = Findings.join(Findings.of(load_json(file)) for file in files.findings)
    recordings, facts = load_recordings(files.recordings), load_facts(files.facts)
    verdict = check(recordings, facts, findings, load_split(files.split))
    origins = load_json(files.origins)
    raise_faults([with_origins(fault, origins) for fault in verdict.faults])
    save_json(snakemake.output.checked, vars(verdict))
