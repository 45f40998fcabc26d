"""The call benchmark, which times voice agents from what a telephone caller would hear."""
