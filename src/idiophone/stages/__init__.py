"""One module per kind of job: each reads files, calls the library and writes files."""
