"""Connects to MCP servers and calls their tools."""
