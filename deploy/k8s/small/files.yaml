apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ablage-files
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
