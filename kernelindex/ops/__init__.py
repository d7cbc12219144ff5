"""Running a site: `serve`, upgrades, backups, health and logs."""
