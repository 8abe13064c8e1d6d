"""What the keys of the main screen do: a function for each action, imported when first used."""
