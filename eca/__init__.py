"""A durable orchestrator for coding work, built on LangGraph."""
