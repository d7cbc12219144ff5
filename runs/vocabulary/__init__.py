"""What the site knows of GPUs, dtypes and families of operations. Nothing here uses Django."""
