"""An agent session: each event is taken in and spooled, answered at once, and recorded afterwards."""
