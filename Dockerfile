FROM python:3.11-slim-bookworm

# Debian drops old versions from its archive, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends gnugo \
    && rm -rf /var/lib/apt/lists/*

COPY . /opt/alakgo
RUN pip install --no-cache-dir --constraint /opt/alakgo/constraints.txt "/opt/alakgo[ray]" \
    && useradd --create-home --uid 1000 player \
    && install -d -o player -g player /project /cache

USER 1000
WORKDIR /project
# Compiled code is pickled, so it stays out of the mounted folder, which may come from anyone.
ENV ALAKGO_CACHE=/cache
EXPOSE 8888
ENTRYPOINT ["alakgo"]
# JupyterLab makes a token at each start, and prints it.
CMD ["notebooks", "--", "--ip=0.0.0.0", "--no-browser"]
