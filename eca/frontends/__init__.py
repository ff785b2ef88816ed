"""The ways to use eca: commands, the terminal, the cockpit and the demo. They show events and pass on input."""
