"""What an operator watches: counts, live processes and readiness."""
