# Its context is runner/. The toolkit's major version must be that of the PyTorch below.
FROM nvidia/cuda:13.0.0-devel-ubuntu24.04

RUN apt-get update && apt-get install --yes --no-install-recommends bubblewrap g++ python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*
RUN python3 -m venv /opt/torch && /opt/torch/bin/pip install --no-cache-dir torch==2.14.1
COPY . /build/
RUN /opt/torch/bin/pip install --no-cache-dir '/build[jobs]' && rm -rf /build

RUN useradd --system --user-group --create-home runner && install --directory --owner runner --mode 700 /state
ENV HOME=/home/runner CUDA_HOME=/usr/local/cuda KERNELINDEX_RUNNER_DIR=/state
VOLUME /state
# The sandbox cannot mount its /proc while Docker's and NVIDIA's mounts cover parts of the container's.
# So root mounts a whole one, and then gives up every privilege.
ENTRYPOINT ["unshare", "--mount-proc", \
    "setpriv", "--reuid=runner", "--regid=runner", "--init-groups", "--bounding-set=-all", "--no-new-privs", \
    "/opt/torch/bin/kernelindex-runner"]
CMD ["work"]
