"""What every table does, whichever game it runs."""
