"""Present results to people and to programs. Nothing here prints, and nothing here decides."""
