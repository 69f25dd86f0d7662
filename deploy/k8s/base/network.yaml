# Nothing gets in or out of a pod but name look-ups, scrapes, and what the other policies allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
      ports: [{port: 9464}]
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
        # A DNS cache on the node.
        - ipBlock: {cidr: 169.254.0.0/16}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # The policies of events and ingest say whom they let in.
    - to:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [ablage-events, ablage-ingest]}]}
      ports: [{port: 50051}, {port: 50052}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-gateway
spec:
  podSelector: {matchLabels: {app: ablage-gateway}}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-events
spec:
  podSelector: {matchLabels: {app: ablage-events}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [ablage-gateway, ablage-ingest, ablage-extract, ablage-ocr, ablage-enrich]}
      ports: [{port: 50051}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-ingest
spec:
  podSelector: {matchLabels: {app: ablage-ingest}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchExpressions: [{key: app, operator: In, values: [ablage-gateway, ablage-extract, ablage-ocr]}]}
      ports: [{port: 50052}]
  egress:
    # A mailbox.
    - ports: [{port: 993}, {port: 143}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ablage-enrich
spec:
  podSelector: {matchLabels: {app: ablage-enrich}}
  policyTypes: [Egress]
  egress:
    # An LLM: hosted, or on the usual port of vLLM, llama-server or Ollama.
    - ports: [{port: 443}, {port: 8000}, {port: 8080}, {port: 11434}]
