"""What each company uses, what that costs, and how much it may spend."""
