"""Kills servers under load, breaks their database, and checks that nothing was lost or done twice."""
