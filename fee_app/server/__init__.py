"""Start-up, sign-in and the routes that the browser calls."""
