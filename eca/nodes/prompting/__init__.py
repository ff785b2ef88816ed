"""What the model is told beside the task: the briefing, instructions, memories and reminders."""
