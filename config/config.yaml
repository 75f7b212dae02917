# Every setting, at its default. docs/configuration.md explains them.
# Edit this file, or override it with --configfile study.yaml or --config key=value.

# Your recordings: a table, a folder of speaker/[session/]file, a published corpus or another
# toolkit's list. If you leave this empty, the demo runs.
corpus:

# The methods to compare. Each is a type, or a variant such as
#   {name: gmm-1min, type: gmm, train_seconds: 60}
# The types are plm-pp, gmm, robust, plm-adapted, plm-score, phone-hmm, encoder (which downloads a
# model), embedding, resemblyzer, vectors, scores and fusion.
# In a variant, `sweep: {components: [8, 16]}` chooses a setting for you.
systems: [plm-pp, gmm, robust]
# The lengths of the trials. `utterance` tests each utterance whole.
test_seconds: [60, 40, 10, 5, 3, 1]
# The phone recognisers of the plm systems. There are also
# ar, ko, ru, sv, en-telephone, en-mixed and en-clean.
recognisers: [zh, de, fr, ja, hr, pt, es, tr]

# Further microphones to simulate from a recorded one, such as
#   - {name: table, distance_m: 2, snr_db: 20}
#   - {name: hall, response: hall.wav, noise: noise/, snr_db: 10}
#   - {name: phone, telephone: true}
#   - {preset: studies}
simulate: []
distances_m: {} # of recorded microphones, such as {headset: 0.05, desk: 0.6}
train_mics: [] # the microphones to enrol on; if empty, all that can
test_mics: [] # the microphones to test on; if empty, all that can
mic_groups: {} # parallel microphones whose scores are added, such as {both: [desk, wall]}

# Reading the corpus
pattern: # for folders in another layout, such as "{speaker}/{session}/{mic}_{utterance}.wav"
channel: # the one to read in files with several; the first is 0
band: auto # the frequencies to hear: or wideband (all), 6khz, 5khz, narrowband (telephone)
skip_bad_files: false # true leaves out faulty recordings instead of stopping
parallel_tolerance_seconds: 0.5 # how much recordings of one utterance may differ in length

# Choosing the test speech
strangers: false # speakers to test but not enrol: a list, or true for all with only test rows
keep_copies: [] # utterances that only sound like copies, by id or path
test_session: # the session to test: one name for all speakers, or {speaker: session}
folds: 0 # also test this many of each speaker's sessions in turn

# Further experiments
recogniser_groups: {} # such as {romance: [fr, pt, es], pairs: {choose: 2, of: [zh, de, fr]}}
breakdown: [] # accuracy by these columns, such as [emotion, {column: age, bins: [0, 12, 18, 99]}]
trial_lists: {} # pairs to verify, such as {vox1-o: veri_test.txt}
training_curve_seconds: [] # run again with only so much training speech, such as [15, 30, 60, 120]
traits: [] # columns to predict for new speakers, such as [gender]

# Where phone-hmm's phonemes come from. With none of the first three, `text` is English.
transcripts:
  language: # an espeak-ng language, such as cs
  lexicon: # a CMU, HTK or Kaldi lexicon
  alignments: # a folder or file of TextGrid, CTM, HTK label, MLF or TIMIT .PHN
  recogniser: en-mixed # guesses the phonemes if the corpus has no text

shards: # how many jobs share the reading of each microphone; by default it suits the corpus
seed: 0 # the seed of simulated noise
