"""The frame of the page, the shared look of figures, and files. It knows no section."""
