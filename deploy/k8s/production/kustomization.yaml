# Several replicas, with PostgreSQL and S3 outside.
namespace: ablage

bases:
  - ../base
  # - ../ingress
  # - ../monitoring

resources:
  - outside.yaml

patchesStrategicMerge:
  - changes.yaml

# Apart from the other changes, since kubectl 1.20 cannot merge into a gRPC probe.
patchesJson6902:
  - target: {group: apps, version: v1, kind: Deployment, name: ablage-ingest}
    path: storage-probe.yaml
