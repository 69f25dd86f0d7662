"""The gateway: HTTP in, gRPC out. It holds no state and no rules."""
