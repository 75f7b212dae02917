"""Speaker-identification experiments on speech corpora."""
