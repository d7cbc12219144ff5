# A runner for one NVIDIA GPU. See docs/operators/runner.md.
name: kernelindex-runner

services:
  runner:
    build:
      context: ../../runner
      dockerfile: ../deploy/runner/Dockerfile
    init: true
    restart: on-failure:10
    # Only the entry point uses it, to mount /proc.
    cap_add: [SYS_ADMIN]
    # Docker's profiles forbid the namespaces and mounts that the sandbox is made of.
    security_opt: [seccomp=unconfined, apparmor=unconfined]
    volumes: [state:/state]
    deploy:
      resources:
        limits:
          pids: 4096
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

volumes:
  state:
