"""What people would use instead. These share no code with fairfront."""
