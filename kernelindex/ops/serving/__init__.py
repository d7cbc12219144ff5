"""What `serve` needs: an address, a web server, and a supervisor for its child processes."""
