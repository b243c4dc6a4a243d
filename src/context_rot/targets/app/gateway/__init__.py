"""The server that an application takes for its model vendor, with a module for each vendor API."""
