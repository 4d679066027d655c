"""What is read back from the log: lobby, round history, ledgers and replays."""
