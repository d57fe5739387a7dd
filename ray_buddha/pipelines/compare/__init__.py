"""`compare`: both papers' tables and figures, on one collection and the same splits."""
