# From the top of the checkout: docker build -f deploy/Dockerfile -t mxdask .
FROM python:3.11-slim

ENV NUMBA_CACHE_DIR=/var/cache/mxdask HOME=/tmp
COPY pyproject.toml README.md /src/
COPY mxdask /src/mxdask
COPY deploy/compile_kernels.py deploy/with-tls.sh /usr/local/bin/

# numba reads only a cache that it could also write, and the container may run as any user.
RUN pip install --no-cache-dir /src \
    && HOME=/root python /usr/local/bin/compile_kernels.py \
    && chmod -R a+rwX /var/cache/mxdask \
    && useradd --uid 10001 --no-create-home mxdask

USER 10001
WORKDIR /data
CMD ["mxdask", "--help"]
