"""Version 1 of the API. The .proto files beside the stubs are its reference."""
