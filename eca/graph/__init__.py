"""The state machine: its edges, how it is compiled with LangGraph, and how it is drawn."""
