"""From audio files to feature frames."""
