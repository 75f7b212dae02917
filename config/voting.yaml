# The voting study: phoneme HMMs under the study's training and under adaptation.
# Add --config corpus=PATH.
systems:
  - phone-hmm
  - {name: phone-hmm-ml, type: phone-hmm, training: maximum-likelihood}
test_seconds: [10, 5, 3, 1]
# transcripts: {language: cs} # for text that is not English
