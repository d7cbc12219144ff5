"""Reruns and jobs as pages and the API show them."""
