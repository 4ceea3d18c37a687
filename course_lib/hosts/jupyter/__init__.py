"""The Jupyter host: the widget, and the kernel's information about its notebook."""
