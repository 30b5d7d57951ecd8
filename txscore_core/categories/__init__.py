"""What a transaction is for: its role and its spending group."""
