"""What makes a thread durable: its log, its steps and the snapshots of its workspace."""
