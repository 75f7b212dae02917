"""From text, or from finished alignments, to timed phonemes."""
