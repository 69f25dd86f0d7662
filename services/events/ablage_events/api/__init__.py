"""One servicer for each gRPC service of events. The .proto files describe the calls."""
