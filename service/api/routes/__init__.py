"""The routes. Every module here is loaded, and `@route` declares each one."""
