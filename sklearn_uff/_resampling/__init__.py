"""Setting samples and values aside, and running the many fits that follow."""
