#!/bin/sh
# Runs a command with Dask set to mutual TLS, and to refuse anything else.
# Usage: with-tls.sh FOLDER COMMAND...    FOLDER is one role's, from make-certificates.sh.
set -eu
folder=$(cd "${1:?Usage: with-tls.sh FOLDER COMMAND...}" && pwd)
shift

for file in ca.pem cert.pem key.pem; do
    if [ ! -r "$folder/$file" ]; then
        echo "Cannot read $folder/$file. Give a role's folder from make-certificates.sh." >&2
        exit 2
    fi
done

export DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=True
export DASK_DISTRIBUTED__COMM__DEFAULT_SCHEME=tls
export DASK_DISTRIBUTED__COMM__TLS__CA_FILE="$folder/ca.pem"
for role in SCHEDULER WORKER CLIENT; do
    export "DASK_DISTRIBUTED__COMM__TLS__${role}__CERT=$folder/cert.pem"
    export "DASK_DISTRIBUTED__COMM__TLS__${role}__KEY=$folder/key.pem"
done
exec "$@"
