"""What the screens say about a receipt, as plain lines and blocks. Any thread may build it."""
