"""From a study and a view to points, meshes and labels; and PyVista drawing them."""
