"""Benchmarks. Each gives ratios taken in one run, since those carry over to other machines."""
