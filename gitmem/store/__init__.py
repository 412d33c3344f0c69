"""Reading and writing memories: rights, gates, the journal and edits made by hand."""
