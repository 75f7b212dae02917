"""Which speech trains, which is tested, and how trials are cut."""
