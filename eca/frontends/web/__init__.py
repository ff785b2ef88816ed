"""The cockpit: an HTTP API on the engine, and a static page."""
