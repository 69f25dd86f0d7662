"""Generated gRPC stubs of the Ablage API."""
