"""Rendering and prompts for a terminal."""
