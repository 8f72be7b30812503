"""The `humanscope` command. Each command imports its heavy libraries when it runs."""
