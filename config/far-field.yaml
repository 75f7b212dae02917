# The far-field study: gmm, plm-pp and plm-score on every pair of microphones.
# Add --config corpus=PATH. If your corpus has one microphone, also set `simulate`.
systems:
  - {name: gmm, train_seconds: 60}
  - plm-pp
  - plm-score
test_seconds: [60, 40, 10, 5, 3]
# simulate:
#   - {name: dis1, distance_m: 0.3, snr_db: 31}
#   - {name: dis2, distance_m: 0.61, snr_db: 27}
#   - {name: dis6, distance_m: 1.83, snr_db: 22}
