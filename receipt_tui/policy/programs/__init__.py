"""What the table can't say in a line: the small languages of some programs. Each is imported only when needed."""
