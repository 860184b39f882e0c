# A scheduler, workers and the dashboard on one machine. README.md has the commands.
name: mxdask

x-mxdask: &mxdask
  image: mxdask
  pull_policy: never
  user: ${MXDASK_USER:?set it to the UID:GID that owns the certificates and the data}
  entrypoint: [with-tls.sh, /tls]
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  scheduler:
    <<: *mxdask
    command: dask scheduler --host scheduler --port 8786 --dashboard-address scheduler:8787
    ports: [127.0.0.1:8787:8787]
    volumes: [./certificates/scheduler:/tls:ro]
    restart: unless-stopped

  worker:
    <<: *mxdask
    command: >-
      dask worker tls://scheduler:8786 --nthreads 2 --memory-limit 4GB
      --no-dashboard --dashboard-address 127.0.0.1:0
    volumes: [./certificates/worker:/tls:ro, "${MXDASK_DATA:-./data}:/data"]
    depends_on: [scheduler]
    deploy: {replicas: 2}
    restart: unless-stopped

  sweep:
    <<: *mxdask
    command: mxdask sweep plan.toml --scheduler tls://scheduler:8786
    volumes: [./certificates/client:/tls:ro, "${MXDASK_DATA:-./data}:/data"]
    depends_on: [worker]
    profiles: [sweep]
