# The demo's settings. They apply only when no corpus is named.
corpus: corpus.tsv
test_seconds: [10, 5, 3, 1]
distances_m: {dis0: 0.05}
simulate:
  - {name: dis2, distance_m: 0.61, snr_db: 27}
  - {name: dis6, distance_m: 1.83, snr_db: 22}
shards: 2
