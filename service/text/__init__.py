"""Text for people: what is printed for them, and the files that they save."""
