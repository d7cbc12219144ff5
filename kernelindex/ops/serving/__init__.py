"""What `serve` runs once it has prepared the database.

supervisor.py       takes the place of the command, without Django
  web.py            granian's master, which replaces a web process that dies
    web processes   gateway.py answers requests, and one of them does the chores.py
      worker.py     background work, only while there is some
"""
