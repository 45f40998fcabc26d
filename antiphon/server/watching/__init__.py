"""What lets people watch sessions: the lists, the search, and a log as it grows."""
