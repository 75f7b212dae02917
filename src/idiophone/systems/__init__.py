"""Identification systems: each enrols speakers and scores clips against them."""
