# Add a `to:` with your servers' addresses, and change the ports if theirs differ.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-events-database
spec:
  podSelector: {matchLabels: {app: ablage-events}}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-ingest-storage
spec:
  podSelector: {matchLabels: {app: ablage-ingest}}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}, {port: 9000}]
---
# A cloud role for the bucket belongs on this account, which no other pod has.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ablage-ingest
