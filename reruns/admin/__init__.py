from reruns.admin import jobs, offers, runners, runs

__all__ = ["jobs", "offers", "runners", "runs"]
