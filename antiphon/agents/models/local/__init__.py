"""The embedded model: its files, their conversion, and llama.cpp in a child process."""
