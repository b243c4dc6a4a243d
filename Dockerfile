ARG BASE=debian:bookworm-slim
FROM ${BASE}

# The checkout belongs to the runner's user, and the runner's HOME would hide a global setting.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && python3 -m venv /opt/context-rot

ENV PATH=/opt/context-rot/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    LANG=C.UTF-8 \
    TIKTOKEN_CACHE_DIR=/opt/tiktoken

# For a build behind a proxy with its own certificate authority.
ARG PIP_CERT
COPY requirements.lock /src/
RUN pip install --no-cache-dir --require-hashes --only-binary :all: -r /src/requirements.lock

# A build with no internet mounts a tiktoken cache at /mnt/tiktoken. Either way tiktoken checks
# the vocabulary's hash.
RUN if [ -d /mnt/tiktoken ]; then cp -R /mnt/tiktoken /opt/tiktoken; fi \
    && python -c "import tiktoken; tiktoken.get_encoding('o200k_base')"

COPY pyproject.toml README.md LICENSE /src/
COPY src /src/src
RUN pip install --no-cache-dir --no-deps --no-build-isolation /src && pip check

# No USER and no WORKDIR: the runner needs root and sets the folder. No shell either, which would
# drop variables such as INPUT_FAIL-ON.
ENTRYPOINT ["/opt/context-rot/bin/context-rot", "action"]
