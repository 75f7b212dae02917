from idiophone.cache.corpus import load_recordings
from idiophone.cache.job import job, shared_folder
from idiophone.cache.speech import StoredSpeech
from idiophone.cache.trial_lists import list_scores
from idiophone.evaluation.trial_lists import list_rows
from idiophone.protocol.trial_lists import TrialList
from idiophone.support.plugins import from_recipe
from idiophone.support.storage import save_json
from idiophone.support.tables import write_index
from idiophone.systems.listed import CannotScoreError

with job(snakemake) as record, shared_folder(record) as folder:
    files, params, labels = snakemake.input, snakemake.params, dict(snakemake.wildcards.items())
    trials, speech = (
        TrialList.load(files.pairs),
        StoredSpeech(**files) if files.get("split") else None,
    )
    recordings = [r._replace(origin=r.path) for r in load_recordings(files.recordings)]
    try:
        scores = list_scores(from_recipe(params.system), trials, speech, recordings, params.as_norm)
    except CannotScoreError as error:
        tables = {"notes": [{"note": "{system} cannot score {list}: {0}".format(error, **labels)}]}
    else:
        trials.write_scores(folder / "scores.txt", scores)
        row, points = list_rows(trials, scores)
        tables = {"trial_lists": [labels | row], "trial_list_det": [labels | p for p in points]}
    save_json(folder / "measures.json", tables)
    write_index(
        folder, {file.name: labels["system"] for file in sorted(folder.iterdir())}, "system"
    )
