"""What the screens say about a receipt, as plain lines and sheets. Any thread may build it."""
