"""The pages: plain files that know the casino only through its public API."""
