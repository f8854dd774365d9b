"""What people read: the report, figures, tables and a run's folder."""
