"""Models and rules. Nothing here touches the disk or the clock."""
