"""What wraps every request. Each module here has an `install(app, house)`."""
