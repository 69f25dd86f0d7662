"""The commands. They import what is heavy only when they run, so that `--help` and each start are quick."""
