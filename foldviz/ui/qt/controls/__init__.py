"""Small widgets, fonts and the theme, which every part uses."""
