"""`kernelindex-runner reproduce`: measuring a published run on this machine. It needs only the standard library."""
