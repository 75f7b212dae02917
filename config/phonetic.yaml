# The phonetic study: unknown distance, English recognisers ("engines") against other languages,
# the number of languages, and gender.
# Add --config corpus=PATH. If your corpus has one microphone, also set `simulate`.
systems:
  - plm-pp
  - plm-score
  - name: plm-pp-twelve
    type: plm-pp
    recognisers: [zh, de, fr, ja, hr, pt, es, tr, ar, ko, ru, sv]
  - name: plm-pp-with-engines
    type: plm-pp
    recognisers: [zh, de, fr, ja, hr, pt, es, tr, en-telephone, en-mixed, en-clean]
test_seconds: [60, 40, 10, 5, 3]
recogniser_groups:
  triples: {choose: 3, of: [zh, de, fr, ja, hr, pt, es, tr]}
  engines: [en-telephone, en-mixed, en-clean]
  languages: [zh, de, fr, ja, hr, pt, es, tr]
  languages + engines: [zh, de, fr, ja, hr, pt, es, tr, en-telephone, en-mixed, en-clean]
  languages + telephone: [zh, de, fr, ja, hr, pt, es, tr, en-telephone]
  languages + mixed: [zh, de, fr, ja, hr, pt, es, tr, en-mixed]
  languages + clean: [zh, de, fr, ja, hr, pt, es, tr, en-clean]
traits: [gender] # left out, with a note, if the corpus gives no gender
# simulate: [{preset: studies}]
