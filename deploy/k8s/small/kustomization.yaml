# One replica of everything, with PostgreSQL in the cluster and the files on a volume.
namespace: ablage

bases:
  - ../base
  # - ../ingress
  # - ../monitoring

resources:
  - files.yaml
  - postgres.yaml

patchesStrategicMerge:
  - changes.yaml
