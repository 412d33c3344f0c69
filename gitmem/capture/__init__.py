"""An agent session: each event is taken in and spooled, then recorded."""
