"""Graph mode: reads a cell's Python source and builds one graph from it."""
