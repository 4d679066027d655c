"""What every command and worker has: flags, logs, plain failures and an orderly stop."""
