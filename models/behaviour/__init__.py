"""What tracked animals do: how they move, where they stay, and bouts of a behaviour."""
