"""Reading a corpus: which recordings exist, and what the user says about them."""
