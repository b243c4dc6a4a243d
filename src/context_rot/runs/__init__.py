"""The jobs behind the commands. They do the I/O between the pure stages."""
