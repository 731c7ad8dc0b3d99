"""The Python interface. Its public names are attributes of `exactcheck` itself."""
