"""Learns the weights by which the rules choose a date, a sender and a title, from benchmarks/letters/training/."""
