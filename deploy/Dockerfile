# Build from the project's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim-bookworm

# Imports read upstream repositories with git, which needs ssh for an ssh address.
RUN apt-get update && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /build/
RUN pip install --no-cache-dir --no-deps --requirement /build/requirements.txt
COPY . /build/
RUN pip install --no-cache-dir --no-deps /build && rm -rf /build

RUN useradd --system --create-home kernelindex && install --directory --owner kernelindex /data
USER kernelindex
WORKDIR /data
ENV KERNELINDEX_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["kernelindex", "serve", "--bind", "0.0.0.0:8000"]
