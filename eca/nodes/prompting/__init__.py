"""What the model is told in addition to the task: the briefing, instructions, memories and reminders."""
