# A cluster for the Dask operator, and a nightly sweep on it. README.md has the commands.
# Replace the image with your own build. The claim mxdask-data must be ReadWriteMany.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: mxdask
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: scheduler
          image: registry.example/mxdask:latest
          command: [with-tls.sh, /tls]
          args: [dask, scheduler, --host, $(POD_IP), --port, "8786", --dashboard-address, "127.0.0.1:8787"]
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports: [{name: tcp-comm, containerPort: 8786, protocol: TCP}]
          readinessProbe: {tcpSocket: {port: tcp-comm}, periodSeconds: 30}
          resources: {requests: {cpu: "1", memory: 2Gi}}
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
      volumes:
        - {name: tls, secret: {secretName: mxdask-scheduler, defaultMode: 0440}}
    service:
      type: ClusterIP
      selector: {dask.org/cluster-name: mxdask, dask.org/component: scheduler}
      ports: [{name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}]
  worker:
    replicas: 2
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: worker
          image: registry.example/mxdask:latest
          command: [with-tls.sh, /tls]
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "2", --memory-limit, 4GB,
                 --no-dashboard, --dashboard-address, "127.0.0.1:0"]
          env:
            # The operator's own value begins with tcp://.
            - {name: DASK_SCHEDULER_ADDRESS, value: "tls://mxdask-scheduler:8786"}
          resources: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 4Gi}}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - {name: tls, secret: {secretName: mxdask-worker, defaultMode: 0440}}
        - {name: data, persistentVolumeClaim: {claimName: mxdask-data}}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: mxdask-sweep
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2 # A retry goes on where the last try stopped.
      activeDeadlineSeconds: 82800 # A stalled run fails after 23 hours, and does not block the next.
      template:
        metadata:
          labels: {app.kubernetes.io/name: mxdask-sweep}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, fsGroup: 10001}
          containers:
            - name: sweep
              image: registry.example/mxdask:latest
              command: [with-tls.sh, /tls]
              args: [mxdask, sweep, plan.toml, --scheduler, "tls://mxdask-scheduler:8786"]
              resources: {requests: {cpu: "1", memory: 4Gi}}
              volumeMounts:
                - {name: tls, mountPath: /tls, readOnly: true}
                - {name: data, mountPath: /data}
          volumes:
            - {name: tls, secret: {secretName: mxdask-client, defaultMode: 0440}}
            - {name: data, persistentVolumeClaim: {claimName: mxdask-data}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: mxdask
spec:
  podSelector: {matchLabels: {dask.org/cluster-name: mxdask}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {dask.org/cluster-name: mxdask}}
        - podSelector: {matchLabels: {app.kubernetes.io/name: mxdask-sweep}}
