# The inference server.
