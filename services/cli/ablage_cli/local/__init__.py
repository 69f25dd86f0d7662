"""The whole archive on one machine: its data folder, its private PostgreSQL and the supervisor."""
