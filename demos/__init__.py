"""Pages that show what compiled models do. site.py builds them."""
