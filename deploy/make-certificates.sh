#!/bin/sh
# Makes an authority for one cluster, and a certificate for each role.
# Usage: make-certificates.sh FOLDER [DAYS]
set -eu
folder=${1:?Usage: make-certificates.sh FOLDER [DAYS]}
days=${2:-365}

umask 077
mkdir "$folder" # Fails if it exists: a new authority would lock a running cluster out.
cd "$folder"

new_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days "$days" \
        -config /dev/null -addext subjectKeyIdentifier=hash "$@"
}

new_certificate -subj "/CN=mxdask authority" -keyout ca-key.pem -out ca.pem \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign

for role in scheduler worker client; do
    mkdir "$role"
    cp ca.pem "$role"
    new_certificate -subj "/CN=mxdask $role" -keyout "$role/key.pem" -out "$role/cert.pem" \
        -CA ca.pem -CAkey ca-key.pem -addext authorityKeyIdentifier=keyid \
        -addext basicConstraints=critical,CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth
done

rm ca-key.pem ca.pem # Without its key, the authority can never let anyone else in.
echo "Made $folder/scheduler, $folder/worker and $folder/client, good for $days days."
