"""What every process needs: its settings, its refusals and its log."""
