"""From stored scores to tables, figures and the report."""
