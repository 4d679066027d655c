"""A filled sheet as a file. Each module has `render(sheet)`, which yields text."""
