"""The statistical models that all recognisers and systems share."""
