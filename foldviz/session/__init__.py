"""What an interactive front end needs, with no toolkit: the view, and the work that it asks for."""
