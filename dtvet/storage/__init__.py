"""A project's SQLite files: schemas, migrations and repositories. No other package has SQL."""
