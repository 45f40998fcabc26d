"""Bounds the time and memory that an app's templates and schemas take, since they run on the event loop."""
