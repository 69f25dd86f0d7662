"""The workers: claim a job, run one stage, report the outcome."""
