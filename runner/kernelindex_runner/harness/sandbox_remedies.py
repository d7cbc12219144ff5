"""What to do about each way in which bubblewrap is known to fail."""

import re
from pathlib import Path

APPARMOR = (
    "AppArmor restricts user namespaces, as on Ubuntu 24.04. Copy deploy/runner/bwrap.apparmor to "
    "/etc/apparmor.d/kernelindex-bwrap on the host, and load it with apparmor_parser --replace"
)
CONTAINER_APPARMOR = "A container's AppArmor profile forbids mounts. Start it with --security-opt apparmor=unconfined"
SECCOMP = (
    "A seccomp filter, such as Docker's default, forbids new namespaces. Start the container as in "
    "deploy/runner/compose.yaml, or with --security-opt seccomp=unconfined"
)
NO_USER_NAMESPACES = (
    "User namespaces are switched off. Raise the sysctl user.max_user_namespaces, and set "
    "kernel.unprivileged_userns_clone to 1 where there is one"
)
COVERED_PROC = (
    "Mounts cover parts of /proc, as Docker's and NVIDIA's do. Start the container as in deploy/runner/compose.yaml, "
    "or as root with --cap-add SYS_ADMIN and --security-opt systempaths=unconfined"
)
GVISOR = "Under gVisor, as on Modal, bubblewrap cannot start. Use a virtual machine or a bare host"
UNKNOWN = "See docs/operators/runner.md for the hosts on which it is known to start"

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
OWN_STATUS = Path("/proc/self/status")


def remedy_for(message: str) -> str:
    if re.search(r"mount(ing)? proc", message):
        return COVERED_PROC
    if re.search(r"(make / slave|pivot_root): Permission denied", message):
        return CONTAINER_APPARMOR
    if re.search(r"RTM_NEWADDR: Operation not permitted|uid map: Permission denied", message):
        return APPARMOR
    if re.search(r"RTM_NEWADDR|overflowuid", message):
        return GVISOR
    if "ENOSPC" in message and "namespace" in message:
        return NO_USER_NAMESPACES
    if re.search(r"new namespace|pivot_root", message):
        # Three causes share this message.
        if re.search(r"^Seccomp:\s+2", OWN_STATUS.read_text(), re.MULTILINE):
            return SECCOMP
        is_restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
        return APPARMOR if is_restricted else NO_USER_NAMESPACES
    return UNKNOWN
