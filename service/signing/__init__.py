"""What the house signs: receipts, checkpoints and evidence."""
