# Downloads LibriSpeech dev-clean (337 MB; Panayotov, Chen, Povey and Khudanpur; CC BY 4.0) from its
# publisher into downloads/, and runs the default systems on it with two simulated microphones.
corpus: librispeech:dev-clean
simulate:
  - {name: dis2, distance_m: 0.61, snr_db: 27}
  - {name: dis6, distance_m: 1.83, snr_db: 22}
