# From the top of the checkout: docker build -f deploy/Dockerfile -t mxdask .
FROM python:3.11-slim

ENV NUMBA_CACHE_DIR=/var/cache/mxdask HOME=/tmp
COPY pyproject.toml README.md /src/
COPY mxdask /src/mxdask
COPY deploy/compile_kernels.py deploy/with-tls.sh /usr/local/bin/

# numba reads only a cache that it could also write, and runs it as code. So the cache is one
# user's, and any other compiles into a private folder.
ARG UID=10001
RUN pip install --no-cache-dir /src \
    && HOME=/root python /usr/local/bin/compile_kernels.py \
    && useradd --uid "$UID" --non-unique --no-create-home mxdask \
    && chown -R "$UID" /var/cache/mxdask

USER $UID
WORKDIR /data
CMD ["mxdask", "--help"]
