apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-events
spec:
  template:
    spec:
      containers:
        - name: events
          env:
            - {name: ABLAGE_DATABASE_URL, value: "postgresql://ablage@ablage-postgres:5432/ablage"}
            # Not within the address, where some signs would need escaping.
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: ablage-database, key: password}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ablage-ingest
spec:
  # Only one node can have the volume.
  strategy: {type: Recreate}
  template:
    spec:
      # Without the policy, each start would make the originals writable again.
      securityContext: {fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: ingest
          env:
            - {name: ABLAGE_STORAGE_URL, value: /data/files}
          volumeMounts:
            - {name: files, mountPath: /data}
      volumes:
        - {name: files, persistentVolumeClaim: {claimName: ablage-files}}
