"""What `scripts/gpu-check` runs. It is part of the checkout, not of the installed runner."""
