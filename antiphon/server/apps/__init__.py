"""A company's apps: kept in the database, synced from files, and run anew at each change."""
