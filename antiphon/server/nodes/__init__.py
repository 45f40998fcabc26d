"""What lets several servers share one PostgreSQL database, which does all the coordinating."""
