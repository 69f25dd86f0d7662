"""What several services need: settings, errors, gRPC set-up, logs and metrics."""
