from dataclasses import asdict

from idiophone.cache.corpus import StoredPrints, load_recordings
from idiophone.cache.job import job
from idiophone.protocol.search import search
from idiophone.support.storage import save_json

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    recordings, prints = load_recordings(files.recordings), StoredPrints(files.prints)
    found = search(recordings, prints, params.kept_copies, params.for_microphones)
    save_json(snakemake.output.findings, asdict(found))
