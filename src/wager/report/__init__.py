"""What people see of the work of wager."""
