"""From a config and a corpus listing to the plan of a run."""
