# A pod that cannot write to the bucket never starts, so a wrong key stops a rollout and not the archive.
- {op: add, path: /spec/template/spec/containers/0/startupProbe/grpc/service, value: storage}
