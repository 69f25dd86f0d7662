"""The `ablage` command. The only package that imports the services."""
