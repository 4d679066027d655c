"""A report's file formats. Each module has `render(content)`, which yields text."""
