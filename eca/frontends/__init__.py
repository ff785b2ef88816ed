"""The front ends: the commands, the terminal, the cockpit and the demo. They show events and pass on user input."""
